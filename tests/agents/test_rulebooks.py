import pytest

from tests.harness.answers import problem
from tests.harness.service import at_once

YAML = {"Content-Type": "application/yaml"}


@pytest.fixture
def path(org, down_url):
    return f"/agents/{org.add_agent(down_url)}/rulebook"


def test_json_and_yaml_say_the_same_and_only_a_change_adds_a_version(org, path):
    as_json = org.api.put(path, json={"currency": "USD", "refunds": {"limit_minor": 9000}}).json()
    as_yaml = org.api.put(path, content="currency: usd\nrefunds:\n  limit: $90\n", headers=YAML)
    assert as_yaml.json() == as_json == org.api.get(path).json()
    assert "$90.00" in as_json["text"]
    versions = org.api.get(f"{path}/versions").json()["data"]
    limits = [(it["version"], it["rules"]["refunds"]["limit_minor"]) for it in versions]
    assert limits == [(2, 9000), (1, 5000)]


def test_what_is_read_can_be_saved_again(org, path):
    saved = org.api.put(path, json={"cancellations": {"timing": "immediately"}}).json()
    assert org.api.put(path, json=saved["rules"]).json() == saved


def test_saves_at_the_same_moment_each_get_a_version(org, path):
    saves = at_once(5, lambda n: org.api.put(path, json={"refunds": {"window_days": n + 1}}))
    assert sorted(response.json()["version"] for response in saves) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize(("currency", "limit"), [("eur", "50,00 €"), ("jpy", "¥5,000")])
def test_a_limit_is_read_as_people_type_it(org, down_url, currency, limit):
    rules = {"currency": currency, "refunds": {"limit": limit}}
    path = f"/agents/{org.add_agent(down_url, rulebook=rules)}/rulebook"
    document = f"currency: {currency}\nrefunds:\n  limit: {limit}\n"
    for response in (
        org.api.get(path),
        org.api.put(path, json=rules),
        org.api.put(path, content=document, headers=YAML),
    ):
        assert response.json()["rules"]["refunds"]["limit_minor"] == 5000


@pytest.mark.parametrize(
    ("document", "field", "line"),
    [
        (b"currency: eur\nrefunds:\n  windw_days: 3\n", "refunds.windw_days", 3),
        (b"refunds:\n  window_days: 3\n  limit: lots\n", "refunds.limit", 3),
        (b'{\n"format": 1,\n"currency": "doubloons"\n}', "currency", 3),
        (b"currency: eur\ncurrency: usd\n", "currency", 2),
        (b"currency: eur\nrefunds: [\n", "body", 3),
        (b"currency: eur\n# \xff\n", "body", 2),
    ],
)
def test_a_mistake_comes_with_its_field_and_line_and_saves_nothing(
    org, path, document, field, line
):
    found = problem(org.api.put(path, content=document, headers=YAML), 422, "invalid_input")
    assert [(error["field"], error["line"]) for error in found["errors"]] == [(field, line)]
    assert f"line {line}" in found["detail"]
    assert org.api.get(path).json()["version"] == 1


def test_a_preview_gives_the_default_in_words(org, path):
    preview, saved = org.api.post("/rulebooks/preview", json={}).json(), org.api.get(path).json()
    assert preview == {"rules": saved["rules"], "text": saved["text"]}
