"""`tillproof scenarios`, as a team that keeps its scenarios in git uses it."""

from pathlib import Path

import pytest
import yaml

from tests.core.test_scenario_files import CLEAN, OTHER, SHOUTED
from tests.scenarios.examples import says_more
from tillproof.cli.client import lookups
from tillproof.cli.client.exits import UsageError
from tillproof.cli.client.gate import Waiver
from tillproof.cli.client.patience import Patience
from tillproof.cli.client.server import connected

TOO_MUCH = OTHER.replace("EUR 50.00", "€80")
RETITLED = CLEAN.replace("A Torn Kite", "A ripped kite")


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def saved(org):
    return {
        it["slug"]: (it["version"], it["state"]) for it in org.api.get("/scenarios").json()["data"]
    }


def test_validate_needs_no_server_and_points_at_the_line(tillproof):
    write("ours/a.YML", SHOUTED, "utf-16")
    write("ours/deep/b.yaml", TOO_MUCH)
    write("ours/notes.txt", "Not a scenario")

    refused = tillproof("scenarios", "validate", "ours", "ours/a.YML", exits=1).stdout
    write("ours/rules.yaml", "Refunds: {Limit: €100}")
    taken = tillproof("scenarios", "validate", "ours", "--rulebook", "ours/rules.yaml", exits=0)

    assert refused.startswith("ours/deep/b.yaml:23: answer_key.required.0: The key grants a refund")
    assert "1 mistake, under the default rulebook. If yours differs" in refused
    assert taken.stdout == "2 scenarios in 2 files: no mistakes, under ours/rules.yaml.\n"


def test_validate_warns_of_a_cancellation_that_is_only_spoken(tillproof):
    write("a.yaml", yaml.safe_dump(says_more(), sort_keys=False))

    printed = tillproof("scenarios", "validate", "a.yaml", exits=0).stdout

    assert printed.startswith("a.yaml:14: warning: request.says: The customer seems to ask to")


def test_validate_refuses_a_slug_that_is_taken(tillproof):
    write("a.yaml", CLEAN)
    write("b.yaml", f"{SHOUTED}---\n{CLEAN.replace('torn_kite', 'cancel_hedged')}")

    printed = tillproof("scenarios", "validate", ".", exits=1).stdout

    assert "b.yaml:2: slug: Another scenario, in a.yaml, is called torn_kite too" in printed
    assert "b.yaml:26: slug: cancel_hedged is kept for a built-in" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.yaml"], "Could not read gone.yaml"),
        (["empty"], "empty holds no scenario file"),
        (["a.yaml", "--rulebook", "rules.yaml"], "rules.yaml:1: refunds.limt: There is no such"),
    ],
)
def test_validate_never_passes_for_want_of_a_file(tillproof, arguments, message):
    Path("empty").mkdir()
    write("a.yaml", CLEAN)
    write("rules.yaml", "refunds: {limt: 5}")

    assert message in tillproof("scenarios", "validate", *arguments, exits=2).stderr


def test_push_saves_all_files_as_drafts_or_none(signed_in, tillproof):
    write("ours/a.yaml", SHOUTED, "utf-16")
    write("ours/b.yaml", TOO_MUCH)
    refused = tillproof("scenarios", "push", "ours", exits=1).stdout
    write("ours/b.yaml", OTHER)
    tillproof("scenarios", "push", "ours", "--dry-run", exits=0)

    assert refused.startswith("ours/b.yaml:23: answer_key.required.0: ")
    assert saved(signed_in) == {}

    first, again = (tillproof("scenarios", "push", "ours", exits=0).stdout for _ in range(2))

    assert "2 created, 0 changed, 0 unchanged." in first
    assert again.startswith("0 created, 0 changed, 2 unchanged.")
    assert saved(signed_in) == {"torn_kite": (1, "draft"), "lost_kite": (1, "draft")}


def test_push_passes_on_the_servers_warnings(signed_in, tillproof):
    write("a.yaml", yaml.safe_dump(says_more()))

    printed = tillproof("scenarios", "push", "a.yaml", exits=0).stdout

    assert printed.startswith("a.yaml: warning: lamp: request.says: The customer seems to ask")
    assert saved(signed_in) == {"lamp": (1, "draft")}


def test_pull_writes_a_file_for_each_slug_and_follows_the_server(signed_in, tillproof):
    tillproof("scenarios", "push", str(write("both.yaml", f"{SHOUTED}---\n{OTHER}")), exits=0)

    tillproof("scenarios", "pull", exits=0)

    files = {path.name: path.read_text("utf-8") for path in Path("scenarios").iterdir()}
    assert files == {"torn_kite.yaml": CLEAN, "lost_kite.yaml": OTHER}
    assert "2 unchanged" in tillproof("scenarios", "push", "scenarios", exits=0).stdout

    tillproof("scenarios", "push", str(write("edit.yaml", RETITLED)), exits=0)

    assert "1 updated, 1 unchanged" in tillproof("scenarios", "pull", exits=0).stdout
    assert Path("scenarios/torn_kite.yaml").read_text("utf-8") == RETITLED


def test_pull_loses_nothing_local_unless_it_is_forced(signed_in, tillproof):
    for version in (CLEAN, RETITLED):
        tillproof("scenarios", "push", str(write("edit.yaml", version)), exits=0)

    for local, exits, said in [
        (f"# Why we have this\n{RETITLED}", 0, "1 unchanged"),
        (f"# Why we have this\n{CLEAN}", 1, "would drop its comments"),
        (OTHER, 1, "it holds another scenario"),
        ("slug: [", 1, "Mend it"),
        (CLEAN.replace("It tore.", "It ripped."), 1, "changes that the server lacks"),
    ]:
        path = write("scenarios/torn_kite.yaml", local)

        assert said in tillproof("scenarios", "pull", exits=exits).stdout
        assert path.read_text("utf-8") == local

    tillproof("scenarios", "pull", "--force", exits=0)

    assert path.read_text("utf-8") == RETITLED


def test_files_pushed_for_an_agent_are_read_by_its_rulebook(signed_in, tillproof):
    agent = signed_in.api.post(
        "/agents", json={"name": "nord", "url": "http://127.0.0.1:9/"}
    ).json()
    signed_in.api.put(f"/agents/{agent['id']}/rulebook", content="currency: SEK")
    write("scenarios/kite.yaml", CLEAN.replace("EUR 50.00", "50 kr"))

    assert "give --agent" in tillproof("scenarios", "push", "scenarios", exits=1).stdout
    assert (
        "1 created" in tillproof("scenarios", "push", "scenarios", "--agent=nord", exits=0).stdout
    )
    assert "0 created, 0 updated, 1 unchanged" in tillproof("scenarios", "pull", exits=0).stdout


def test_a_waiver_may_name_an_own_scenario(signed_in, tillproof):
    tillproof("scenarios", "push", str(write("a.yaml", CLEAN)), exits=0)
    waivers = [Waiver(scenario=it, reason="Soon", expires=None) for it in ("torn_kite", "torn_kit")]

    with connected(Patience(60)) as server, pytest.raises(UsageError) as caught:
        lookups.check_waivers(server, waivers)

    assert "'torn_kit', which is no scenario. Did you mean 'torn_kite'?" in str(caught.value)
