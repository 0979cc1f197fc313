from uuid import uuid4

import pytest

from tests.harness.answers import faulted_fields, problem
from tests.harness.service import at_once, owner_connection
from tillproof.accounts import keys
from tillproof.infra.database import tenant_session
from tillproof.webhooks.service import MAX_WEBHOOKS


def test_an_endpoint_is_listed_changed_and_deleted(org, endpoint):
    hook = endpoint(description="CI", events=["usage.warning", "run.completed", "usage.warning"])
    assert hook.secret.startswith("whsec_")
    (listed,) = org.api.get("/webhooks").json()["data"]
    assert listed == hook.state()
    assert listed["events"] == ["run.completed", "usage.warning"]
    assert (listed["description"], listed["format"], listed["enabled"]) == ("CI", "standard", True)

    changed = hook.change(description=None, events=None, format="slack")
    assert changed == listed | {"description": None, "events": None, "format": "slack"}
    assert hook.change() == changed

    hook.tried(hook.send_test())
    assert org.api.delete(hook.path).status_code == 204
    problem(org.api.get(hook.path), 404, "not_found")


def test_neither_the_url_nor_a_secret_is_shown_again_or_stored_in_the_clear(service, org, endpoint):
    hook = endpoint()
    rotated = hook.post("rotate-secret").json()["secret"]
    hook.change(url=f"{hook.url}?again", enabled=True)
    hook.change(enabled=False)
    assert hook.state()["url"] == hook.url.removesuffix(hook.PATH) + "/…gain"
    with owner_connection(service) as database:
        rows = [
            database.execute(f"SELECT * FROM {it} WHERE organisation_id = %s", [org.id]).fetchall()
            for it in ("webhooks", "audit_entries")
        ]
    everything = repr(rows) + org.api.get("/webhooks").text
    for secret in (hook.secret, rotated, "made-up-token"):
        assert secret not in everything
    for action in ("created", "secret_rotated", "changed", "disabled"):
        assert f"webhook.{action}" in everything


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("url", "ftp://127.0.0.1/"),
        ("url", "http://127.0.0.1/\x00"),
        ("url", "http://127.0.0.1/" + "a" * 10_000),
        ("url", "http://127.0.0.1/…6789"),
        ("url", "http://user:password@127.0.0.1/"),
        ("url", None),
        ("description", "a\x00b"),
        ("events", []),
        ("events", "run.completed"),
        ("format", "teams"),
        ("format", None),
        ("enabled", "no"),
        ("secret", "whsec_mine"),
    ],
    ids=lambda it: ascii(it)[:30],
)
def test_bad_input_names_its_field(org, down_url, field, value):
    made = org.api.post("/webhooks", json={"url": down_url}).json()
    assert faulted_fields(org.api.post("/webhooks", json={"url": down_url, field: value})) == [
        field
    ]
    assert faulted_fields(org.api.patch(f"/webhooks/{made['id']}", json={field: value})) == [field]


def test_simultaneous_creations_stop_at_the_cap(org, down_url):
    made = at_once(MAX_WEBHOOKS + 4, lambda _: org.api.post("/webhooks", json={"url": down_url}))
    refused = [it for it in made if it.status_code != 201]
    assert len(refused) == 4
    problem(refused[0], 409, "too_many_webhooks")


def test_tests_and_resends_share_a_rate_limit(endpoint):
    hook = endpoint()
    delivery_id = hook.send_test()
    for _ in range(29):
        assert hook.post("resend-failed").json() == {"resent": 0}
    for action in ("test", f"deliveries/{delivery_id}/resend"):
        problem(hook.post(action), 429, "rate_limited")


def test_a_key_that_only_reads_changes_nothing(org, endpoint):
    hook = endpoint()
    with tenant_session(org.id) as session:
        reader = {"Authorization": f"Bearer {keys.create(session, name='r', scopes=[])[1]}"}
    assert org.api.get(f"{hook.path}/deliveries", headers=reader).status_code == 200
    problem(org.api.post(f"{hook.path}/test", headers=reader), 403, "forbidden")
    problem(org.api.patch(hook.path, json={}, headers=reader), 403, "forbidden")


def test_a_delivery_is_found_only_under_its_own_endpoint(outsider, endpoint):
    hook, other = endpoint(), endpoint()
    for delivery_id in (hook.send_test(), uuid4()):
        problem(other.post(f"deliveries/{delivery_id}/resend"), 404, "not_found")
    problem(outsider.api.patch(hook.path, json={"typo": 1}), 404, "not_found")
