"""Retries, leases and fairness. Due times are moved in the database, so nothing waits for one."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from starlette.responses import RedirectResponse, Response

from tests.harness.answers import problem
from tests.harness.service import at_once, eventually, owner_connection
from tillproof.infra.database import tenant_session
from tillproof.webhooks import history, leases, outbox, retries
from tillproof.webhooks.delivery import Due, take_turn
from tillproof.webhooks.models import EventType
from tillproof.webhooks.sending import Outcome

DOWN = Response("Back soon", 503)


def announce(org, count=1):
    with tenant_session(org.id) as session:
        for number in range(count):
            outbox.announce(session, EventType.RUN_COMPLETED, {"number": number}, summary="Made up")


def seconds_to_next_try(delivery):
    tried_at = datetime.fromisoformat(delivery["tries"][-1]["created_at"])
    return (datetime.fromisoformat(delivery["next_try_at"]) - tried_at).total_seconds()


def all_delivered(hook, count):
    return eventually(lambda: len(hook.deliveries(status="delivered")) == count, seconds=30)


def test_a_receiver_that_is_down_and_later_up_gets_each_event(service, org, endpoint):
    hook = endpoint(DOWN)
    announce(org, 3)
    failed = [hook.tried(it["id"]) for it in hook.deliveries()]
    first = failed[0]["tries"][0]
    assert (first["response_status"], first["excerpt"]) == (503, "Back soon")
    assert 4 < seconds_to_next_try(failed[0]) < 6
    assert hook.state()["failing_since"]

    hook.answer = hook.OK
    hook.skip_the_wait(service)
    all_delivered(hook, 3)
    before, after = hook.requests[:3], hook.requests[-3:]
    assert [it.verified(hook.secret)["data"]["number"] for it in before] == [0, 1, 2]
    assert {it.id: it.body for it in after} == {it.id: it.body for it in before}
    assert hook.state()["failing_since"] is None


def test_a_corrected_url_and_format_apply_to_what_is_pending(endpoint, down_url):
    hook = endpoint()
    hook.change(url=down_url)
    delivery_id = hook.send_test()
    (refused,) = hook.tried(delivery_id)["tries"]
    assert refused["response_status"] is None
    assert "Could not connect" in refused["error"]
    hook.change(url=hook.url, format="slack")
    assert "blocks" in hook.wait_for().verified(hook.secret)
    assert hook.tried(delivery_id, 2)["payload"].encode() == hook.requests[0].body


def test_a_resend_has_the_same_id_and_a_fresh_timestamp(endpoint):
    hook = endpoint()
    delivery_id = hook.tried(hook.send_test())["id"]
    first = int(hook.requests[0].headers["webhook-timestamp"])
    eventually(lambda: datetime.now(UTC).timestamp() >= first + 1)
    assert hook.post(f"deliveries/{delivery_id}/resend").json()["status"] == "pending"
    again = hook.wait_for(2)
    assert (again.id, again.verified(hook.secret)) == (delivery_id, hook.requests[0].json)
    assert int(again.headers["webhook-timestamp"]) > first


def test_a_redirect_is_a_failure_and_is_not_followed(endpoint):
    elsewhere = endpoint()
    hook = endpoint(RedirectResponse(elsewhere.url))
    delivery = hook.tried(hook.send_test())
    assert (delivery["status"], delivery["tries"][0]["response_status"]) == ("pending", 307)
    assert elsewhere.requests == []


def test_a_success_may_have_a_long_body(endpoint):
    hook = endpoint(Response("x" * 3_000_000))
    delivery = hook.tried(hook.send_test())
    assert (delivery["status"], len(delivery["tries"][0]["excerpt"])) == ("delivered", 300)


def test_a_429_with_retry_after_pauses_the_whole_endpoint(org, endpoint):
    hook = endpoint(Response(status_code=429, headers={"Retry-After": "120"}))
    announce(org, 2)
    second, first = hook.deliveries()
    tried = hook.tried(first["id"])
    assert 119 < seconds_to_next_try(tried) < 121
    waiting = hook.tried(second["id"], 0)
    assert (waiting["tries"], waiting["next_try_at"]) == ([], tried["next_try_at"])
    with tenant_session(org.id) as session:
        assert leases.claim(session, UUID(hook.id)) is None


def test_a_410_disables_the_endpoint_and_enabling_sends_what_was_held(
    service, org, endpoint, mailbox
):
    hook = endpoint(Response(status_code=410))
    hook.tried(hook.send_test())
    assert hook.state()["disabled_reason"] == "gone"
    assert "410" in mailbox.take(org.owner_email).get_content()
    problem(hook.post("test"), 409, "webhook_disabled")

    announce(org)
    with owner_connection(service) as database:
        due = "SELECT FROM webhook_deliveries WHERE webhook_id = %s AND due_at IS NOT NULL"
        eventually(lambda: not database.execute(due, [hook.id]).rowcount)
    assert (len(hook.requests), len(hook.deliveries(status="pending"))) == (1, 2)
    hook.answer = hook.OK
    hook.change(enabled=True)
    all_delivered(hook, 2)


def test_after_failing_throughout_an_endpoint_is_disabled_and_nothing_is_lost(
    service, org, endpoint, mailbox, person
):
    hook, member = endpoint(DOWN), person(org, "member")
    delivery_id = hook.tried(hook.send_test())["id"]
    hook.skip_the_wait(service, failures=len(retries.WAITS))
    assert hook.tried(delivery_id, 2)["status"] == "failed"
    assert hook.state()["disabled_reason"] == "failing"
    letter = mailbox.take(org.owner_email).get_content()
    assert f"/settings/webhooks/{hook.id}" in letter
    assert "made-up-token" not in letter
    assert mailbox.waiting_for(member.email) == []

    hook.answer = hook.OK
    hook.change(enabled=True)
    assert hook.post("resend-failed").json() == {"resent": 1}
    all_delivered(hook, 1)


def test_giving_up_on_one_event_leaves_a_working_endpoint_enabled(service, endpoint):
    hook = endpoint(Response(status_code=500, headers={"Retry-After": "600"}))
    refused = hook.tried(hook.send_test())["id"]
    hook.answer = hook.OK
    hook.tried(hook.send_test())
    hook.answer = DOWN
    hook.skip_the_wait(service, failures=len(retries.WAITS))
    assert hook.tried(refused, 2)["status"] == "failed"
    assert hook.state()["enabled"]


def test_several_deliverers_send_each_event_once(org, endpoint):
    hook = endpoint()
    announce(org, 20)
    at_once(4, lambda _: take_turn(Due(org.id, UUID(hook.id), slow=False)))
    all_delivered(hook, 20)
    assert [it.json["data"]["number"] for it in hook.requests] == list(range(20))


def test_another_takes_over_from_a_deliverer_that_died(service, org, endpoint):
    hook = endpoint()
    with tenant_session(org.id) as session:
        delivery_id = history.send_test(session, UUID(hook.id)).id
        abandoned = leases.claim(session, UUID(hook.id))
    assert abandoned.delivery.id == delivery_id
    take_turn(Due(org.id, UUID(hook.id), slow=False))
    assert hook.requests == []
    with owner_connection(service) as database:
        database.execute("UPDATE webhooks SET lease_expires_at = now() WHERE id = %s", [hook.id])
    assert hook.tried(delivery_id)["status"] == "delivered"

    with tenant_session(org.id) as session:
        leases.record(session, abandoned, Outcome(seconds=60, status=410))
    assert (hook.tried(delivery_id, 2)["status"], hook.state()["enabled"]) == ("delivered", True)


def test_hanging_receivers_starve_nobody(org, outsider, endpoint):
    hanging = [endpoint(None) for _ in range(3)]
    announce(org, 5)
    for hook in hanging:
        hook.wait_for()
    healthy = [endpoint(), endpoint(of=outsider)]
    for hook, delivery_id in [(hook, hook.send_test()) for hook in healthy]:
        assert hook.tried(delivery_id)["status"] == "delivered"
    # Still in their first request.
    assert [(len(it.requests), it.state()["last_tried_at"]) for it in hanging] == [(1, None)] * 3


def test_old_deliveries_are_pruned_unless_they_are_being_tried(service, endpoint):
    hook = endpoint()
    old, recent = hook.send_test(), hook.send_test()
    all_delivered(hook, 2)
    hook.answer = DOWN
    retrying = hook.send_test()
    with owner_connection(service) as database:
        for delivery_id, days in ((old, 31), (recent, 29), (retrying, 31)):
            database.execute(
                "UPDATE webhook_deliveries SET created_at = now() - %s WHERE id = %s",
                [timedelta(days=days), delivery_id],
            )
    history.prune()
    assert [it["id"] for it in hook.deliveries()] == [recent, retrying]
