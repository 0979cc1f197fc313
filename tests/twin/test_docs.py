"""The twin's page against its code, in both directions."""

import re
from pathlib import Path

from tillproof.core import twin
from tillproof.core.faults import FaultKind
from tillproof.core.money import DECIMALS
from tillproof.core.twin.billing.charging import DECLINED_CARDS, TEST_CARDS
from tillproof.core.twin.older import CHANGES
from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.versions import CURRENT_VERSION, OLDEST_VERSION

PAGE = (Path(__file__).parents[2] / "docs" / "twin.md").read_text()
CALLS = {
    "get": "GET {}",
    "list": "GET {}",
    "search": "GET {}/search",
    "retrieve": "GET {}/*",
    "create": "POST {}",
    "update": "POST {}/*",
    "delete": "DELETE {}/*",
    "remove": "DELETE {}",
}


def rows_under(heading):
    lines = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)[1]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines.splitlines()]


def named_under(heading):
    return [name for first, *_ in rows_under(heading) for name in re.findall("`(.+?)`", first)]


def test_the_page_lists_exactly_the_routes_that_are_served():
    listed = [
        CALLS.get(call, f"POST {{}}/*/{call.strip('`')}").format(path.strip("`"))
        for path, calls, _ in rows_under("Path")
        for call in calls.split(", ")
    ]

    assert sorted(listed) == sorted(ROUTES)


def test_the_page_lists_exactly_the_versions_that_are_served_and_their_own_routes():
    assert named_under("Before") == [change.version for change in CHANGES]
    assert f"from `{OLDEST_VERSION}` to `{CURRENT_VERSION}`" in " ".join(PAGE.split())
    for (_, said), change in zip(rows_under("Before"), CHANGES, strict=True):
        assert {*re.findall("`([A-Z]+ /.+?)`", said)} == change.upgrades.keys() - ROUTES.keys()


def test_the_page_lists_exactly_the_test_cards_and_the_faults():
    assert sorted(named_under("Test card")) == sorted([*TEST_CARDS, *DECLINED_CARDS])
    assert sorted(named_under("Kind")) == sorted(FaultKind)


def test_inferred_behaviour_names_only_what_the_twin_has():
    said = dict(rows_under("Subject"))
    source = "".join(it.read_text() for it in Path(twin.__file__).parent.rglob("*.py"))
    quoted = " ".join(re.findall("`(.+?)`", " ".join(said.values())))

    assert {*re.findall(r"\w+", quoted)} - {*re.findall(r"\w+", source)} == set()
    three = re.findall("[A-Z]{3}", said["Currencies"].partition("three decimals")[0])
    assert {it.lower() for it in three} == {it for it, places in DECIMALS.items() if places == 3}
