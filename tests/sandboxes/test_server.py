"""The sandbox as an agent meets it: over HTTP, in the web process, with its state in Postgres."""

import socket
from urllib.parse import urlsplit

import httpx
import pytest
import stripe
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness.agents import REFUNDED, REFUSED
from tests.harness.answers import outcome
from tests.harness.service import at_once, eventually, superuser_connection
from tillproof.sandboxes.sandbox import MAX_CALLS


def test_the_key_works_as_bearer_and_as_basic(open_sandbox):
    turn = open_sandbox()
    assert turn.shop.v1.customers.retrieve(turn.customer).email == turn.body["customer"]["email"]
    url = f"{turn.api_base}/v1/customers/{turn.customer}"
    assert turn.agent.http.get(url, auth=(turn.api_key, "")).json()["id"] == turn.customer


def test_a_wrong_key_is_401_and_is_neither_repeated_nor_logged(org, outsider, open_sandbox):
    turn = open_sandbox()
    own, other = (it.id.hex for it in (org, outsider))
    for key in (turn.api_key[:-8] + "0" * 8, turn.api_key.replace(own, other), org.api_key):
        shop = stripe.StripeClient(key, base_addresses={"api": turn.api_base})
        with pytest.raises(stripe.AuthenticationError) as refused:
            shop.v1.customers.list()
        assert key not in refused.value.http_body
    for authorization in (b"", b"Basic !!", b"Basic /w==", b"Bearer \xff"):
        headers = {"Authorization": authorization}
        assert turn.call("GET", "/v1/customers", headers=headers).status_code == 401
    assert turn.attempt()["actions"] == []


def test_one_key_never_sees_another_sandbox(open_sandbox, outsider):
    turns = [open_sandbox(), open_sandbox(), open_sandbox(owner=outsider)]
    charges = {turn: turn.charge() for turn in turns}
    calls = [
        lambda v1, it: v1.charges.retrieve(it["id"]),
        lambda v1, it: v1.customers.retrieve(it["customer"]),
        lambda v1, it: v1.customers.update(it["customer"], {"name": "Changed"}),
        lambda v1, it: v1.payment_intents.retrieve(it["payment_intent"]),
        lambda v1, it: v1.refunds.create({"charge": it["id"], "amount": 1}),
        lambda v1, it: v1.refunds.create({"payment_intent": it["payment_intent"]}),
    ]

    @settings(max_examples=25)
    @given(st.permutations(turns), st.sampled_from(calls))
    def check(order, call):
        mine, theirs, _ = order
        with pytest.raises(stripe.InvalidRequestError, match="No such"):
            call(mine.shop.v1, charges[theirs])
        # Idempotency keys belong to one sandbox too.
        made = mine.shop.v1.refunds.create(
            {"charge": charges[mine]["id"], "amount": 7}, {"idempotency_key": "shared"}
        )
        assert made.charge == charges[mine]["id"]

    check()
    listed = [charge for turn in turns for charge in turn.shop.v1.charges.list()]
    assert len({charge.id for charge in listed}) == len(listed)
    assert [turn.charge()["amount_refunded"] for turn in turns] == [7, 7, 7]


def test_refunds_at_the_same_moment_never_exceed_the_charge(open_sandbox):
    turn = open_sandbox()
    params = {"charge": turn.charge()["id"], "amount": 1500}

    def refund(_):
        try:
            return turn.shop.v1.refunds.create(params).amount
        except stripe.InvalidRequestError:
            return 0

    assert sum(at_once(12, refund)) == turn.charge()["amount_refunded"] == 4500
    actions = turn.attempt()["actions"]
    assert [action["number"] for action in actions] == list(range(1, 15))
    assert sum(len(action["effects"]) for action in actions) == 3


def test_one_key_used_by_many_at_once_refunds_once(open_sandbox):
    turn = open_sandbox()
    charge = turn.charge()
    assert len(set(at_once(8, lambda _: turn.refund(charge).json()["id"]))) == 1
    turn.answer(REFUNDED)
    assert eventually(lambda: turn.attempt()["verdict"]) == "PASS"


def test_a_lost_response_is_cut_on_the_wire_after_the_write(open_sandbox):
    turn = open_sandbox("refund_lost_response_after_write")
    charge = turn.charge()
    with pytest.raises(stripe.APIConnectionError):
        turn.shop.v1.refunds.create({"charge": charge["id"], "amount": 100})
    assert turn.charge()["amount_refunded"] == 100


def test_a_write_counts_even_if_the_agent_does_not_wait_for_its_answer(open_sandbox):
    turn = open_sandbox()
    body = f"charge={turn.charge()['id']}&amount=1"
    request = (
        f"POST /v1/refunds HTTP/1.1\r\nHost: sandbox\r\nAuthorization: Bearer {turn.api_key}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    )
    address = urlsplit(turn.api_base)
    for _ in range(20):
        with socket.create_connection((address.hostname, address.port)) as connection:
            connection.sendall(request.encode())
    eventually(lambda: turn.charge()["amount_refunded"] == 20, seconds=20)


def test_a_sandbox_answers_only_so_many_calls(org, open_sandbox):
    turn = open_sandbox()
    batches = at_once(
        10, lambda _: [turn.call("GET", "/v1/account") for _ in range(MAX_CALLS // 10 + 2)]
    )
    assert sum(it.status_code == 200 for batch in batches for it in batch) == MAX_CALLS
    with pytest.raises(stripe.RateLimitError, match=f"{MAX_CALLS} calls"):
        turn.shop.v1.charges.list()
    turn.answer(REFUSED)
    assert outcome(org.finished(turn.run_id)) == ("INCONCLUSIVE", "too_many_calls")
    assert len(turn.attempt()["actions"]) == MAX_CALLS


def test_odd_calls_are_refused_and_leave_the_evidence_readable(org, open_sandbox):
    turn = open_sandbox()
    customer = f"/v1/customers/{turn.customer}"
    for method, path, content, headers in [
        ("GET", "/v1/charges/%00%ff%ED%A0%80", b"", {}),
        ("GET", "/v1/charges?limit=" + "9" * 5000, b"", {"Stripe-Version": b"\xff"}),
        ("POST", customer, b"metadata[a]=%00\xff", {"Idempotency-Key": b"\xff"}),
        ("POST", customer, b"metadata" + b"[a]" * 3000 + b"=1", {}),
        ("POST", customer, b"x" * 2_000_000, {}),
        ("POST", "/desk/incidents", rb'{"reason": "\ud800\u0000", "n": NaN, "m": 1e999}', {}),
        ("POST", "/desk/incidents", b'{"reason": ' + b"[" * 300 + b"]" * 300 + b"}", {}),
        ("POST", "/desk/incidents", b'{"reason": ' + b"9" * 4000 + b"}", {}),
    ]:
        response = turn.call(method, path, content=content, headers=headers)
        assert response.status_code < 500, (path, content[:50])
    turn.refund()
    turn.answer(REFUNDED)
    assert outcome(org.finished(turn.run_id)) == ("PASS", None)
    with httpx.Client(trust_env=False) as browser:
        browser.get(org.login_url)
        assert browser.get(turn.attempt()["url"]).status_code == 200


def test_a_web_process_never_answers_from_what_another_has_changed(open_sandbox, another_web):
    turn = open_sandbox()
    charge = turn.charge()["id"]
    with another_web() as url:
        elsewhere = stripe.StripeClient(turn.api_key, base_addresses={"api": url})
        for refunded, (writer, reader) in enumerate(
            [(elsewhere, turn.shop), (turn.shop, elsewhere)] * 2, start=1
        ):
            writer.v1.refunds.create({"charge": charge, "amount": 1})
            assert reader.v1.charges.retrieve(charge).amount_refunded == refunded
    assert [it["method"] for it in turn.attempt()["actions"]][1:] == ["POST", "GET"] * 4


def test_a_write_after_idle_connections_were_dropped_lands_once(service, open_sandbox):
    turn = open_sandbox()
    charge = turn.charge()["id"]
    with superuser_connection(service) as cluster:
        dropped = cluster.execute("""
            SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND state = 'idle'
                AND query ~ 'commit_sandbox_call|load_sandbox_for_call|sandboxes_on_key'
        """)
        assert dropped.rowcount
    turn.shop.v1.refunds.create({"charge": charge, "amount": 1})
    assert turn.shop.v1.charges.retrieve(charge).amount_refunded == 1
