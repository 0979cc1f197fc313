import asyncio
import json

import pytest
import stripe

from tests.twin.sandbox import brief, request
from tests.twin.shop import shop
from tillproof.core.twin import error_response, ledger_of, seed
from tillproof.core.twin.versions import CURRENT_VERSION

REFUND = {"charge": "ch_lamp", "amount": 1000}


def test_the_async_sdk_works(connect):
    async def refund():
        http_client = stripe.HTTPXClient()
        try:
            return await connect(http_client).refunds.create_async(REFUND)
        finally:
            await http_client.close_async()

    assert asyncio.run(refund()).amount == 1000


def test_forms_as_curl_and_plain_clients_send_them(sandbox):
    read = sandbox.call("GET /v1/charges/ch_rug", "expand[]=customer&expand[]=refunds")
    ending = sandbox.call("POST /v1/subscriptions/sub_ada", "cancel_at_period_end=True")
    note = sandbox.call(
        "POST /v1/credit_notes",
        "invoice=in_open" + "&lines[][type]=custom_line_item&lines[][unit_amount]=100" * 2,
    )

    assert read.params == {"expand": ["customer", "refunds"]}
    assert read.response["customer"]["id"] == "cus_ada"
    assert ending.response["cancel_at_period_end"] is True
    assert note.response["amount"] == 200


def test_expanding_a_field_that_is_never_set_leaves_it_null(api):
    assert api.subscriptions.retrieve("sub_ada", {"expand": ["schedule"]}).schedule is None


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("data.items.data.price.product", "more than 4 levels"),
        ("customer", "try expanding 'data.customer'"),
        ("data.status", "cannot be expanded (status)"),
        ("data.customer.nonsense", "cannot be expanded (nonsense)"),
    ],
)
def test_a_bad_expansion_is_refused_even_on_an_empty_list(api, refused, path, reason):
    error = refused(api.subscriptions.list, {"customer": "cus_cleo", "expand": [path]})

    assert reason in error.user_message


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"limit": 0}, "parameter_invalid_integer"),
        ({"limit": 101}, "parameter_invalid_integer"),
        ({"starting_after": "ch_rug", "ending_before": "ch_mug"}, "parameters_exclusive"),
        ({"starting_after": "ch_nothing"}, "resource_missing"),
        ({"customer": "cus_nobody"}, "resource_missing"),
    ],
)
def test_bad_list_parameters_are_400(api, refused, params, code):
    error = refused(api.charges.list, params)

    assert (error.http_status, error.code) == (400, code)


def test_a_replay_gives_the_saved_answer_and_does_nothing(api, sandbox):
    first = api.refunds.create(REFUND, {"idempotency_key": "k"}).last_response
    state = sandbox.state
    sandbox.wait(24 * 3600)

    again = api.refunds.create(
        dict(reversed(REFUND.items())), {"idempotency_key": "k"}
    ).last_response

    assert first.headers["Stripe-Version"] == CURRENT_VERSION
    assert (first.idempotency_key, first.headers["Stripe-Should-Retry"]) == ("k", "false")
    assert "Idempotent-Replayed" not in first.headers
    assert (again.body, again.headers["Idempotent-Replayed"]) == (first.body, "true")
    assert again.headers["Original-Request"] == first.request_id != again.request_id
    assert (sandbox.last.outcome, sandbox.last.effects, sandbox.state) == ("replayed", (), state)


def test_a_key_is_refused_for_other_parameters_or_another_route(api, sandbox, refused):
    key = {"idempotency_key": "k"}
    api.refunds.create(REFUND, key)

    elsewhere = refused(api.customers.create, {}, key)
    other = refused(api.refunds.create, {**REFUND, "amount": 2000}, key)

    assert type(elsewhere) is type(other) is stripe.IdempotencyError
    assert other.user_message.startswith("Keys for idempotent requests can only be used with")
    assert (sandbox.last.outcome, brief(sandbox.last.attempted)) == ("refused", [("refund", 2000)])


def test_an_error_is_saved_once_the_call_has_executed(api, sandbox, refused):
    for _ in range(2):
        error = refused(api.refunds.create, {"charge": "ch_rug"}, {"idempotency_key": "k"})

    assert error.code == "charge_already_refunded"
    assert (sandbox.last.outcome, sandbox.last.attempted) == ("replayed", ())


@pytest.mark.parametrize(
    ("body", "param"),
    [
        (b"description=%ff%fe", "description"),
        (b"description=a%00b", "description"),
        (b"description=\xed\xa0\x80", "description"),
        (b"balance=" + b"9" * 5000, "balance"),
        ("balance=١٢٣".encode(), "balance"),
        (b"name=a&name[b]=c", "name[b]"),
        (b"name[b]=c&name=a", "name"),
        (b"name[b]=c", "name"),
        (b"address=here", "address"),
        (b"expand=customer", "expand"),
        (b"name[=x", "name["),
        (b"metadata" + b"[a]" * 5000 + b"=1", "metadata"),
        (b"metadata[a][b]=1", "metadata[a]"),
        (b"metadata[a]=" + b"x" * 501, "metadata[a]"),
        (b"&".join(b"metadata[%d]=1" % n for n in range(51)), "metadata"),
        (b'{"name": "\\ud800\\u0000", "balance": NaN}', None),
        (b"[" * 100_000, None),
        (b"a=1&" * 5000, None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_damaged_request_is_a_400_that_can_be_stored(sandbox, body, param):
    answer = sandbox.step(request("POST /v1/customers/cus_ada", body))

    assert (answer.response.status, answer.state, answer.action.outcome) == (400, None, "refused")
    assert json.loads(answer.response.body)["error"].get("param") == param
    assert "\\u0000" not in answer.action.model_dump_json()


def test_a_key_that_cannot_stand_in_a_header_is_not_echoed(sandbox):
    answer = sandbox.step(request("POST /v1/customers", key="a\r\nb: ☃"))

    assert answer.response.status == 200
    assert "Idempotency-Key" not in answer.response.headers


def test_the_servers_own_errors_have_stripes_shape():
    response = error_response(401, "Invalid API Key provided: \ud800", request_id="req_1")

    assert (response.status, response.headers["Request-Id"]) == (401, "req_1")
    assert json.loads(response.body) == {
        "error": {"type": "invalid_request_error", "message": "Invalid API Key provided: �"}
    }


def test_seeding_is_repeatable_small_and_salted():
    state = seed(shop(), [])

    assert state == seed(shop(), [])
    assert len(state) < 5000
    assert not ledger_of(state).refunds.keys() & ledger_of(seed(shop(salt="b"), [])).refunds.keys()


@pytest.mark.parametrize(
    ("call", "form", "lacked"),
    [
        ("POST /v1/refunds", "charge=ch_lamp&reverse_transfer=", "true"),
        ("POST /v1/subscriptions/sub_ada", "payment_behavior=", "default_incomplete"),
        ("POST /v1/prices", "currency=eur&recurring[interval]=month&recurring[interval_count]=", 3),
        ("POST /v1/invoices/create_preview", "subscription=sub_ada&preview_mode=", "recurring"),
    ],
)
def test_a_value_that_stripe_would_refuse_is_no_gap(sandbox, call, form, lacked):
    assert sandbox.call(call, f"{form}{lacked}").outcome == "gap"
    refused = sandbox.call(call, f"{form}maybe")
    assert (refused.outcome, refused.status) == ("refused", 400)
