"""Encoding, keys, headers, errors and idempotency."""

import pytest
import stripe

from tests.conformance.making import amounts, unique
from tests.conformance.target import Target
from tests.twin.sandbox import request


def key():
    return {"idempotency_key": unique()}


def test_an_empty_string_unsets_a_field_a_key_or_all_metadata(api, make):
    customer = make.customer(name="Ada", metadata={"tier": "gold"}).id
    changed = api.customers.update(customer, {"name": "", "metadata": {"tier": "", "7": "ü &="}})

    assert (changed.name, changed.metadata.to_dict()) == (None, {"7": "ü &="})
    assert api.customers.update(customer, {"metadata": ""}).metadata.to_dict() == {}


def test_expand_can_be_sent_as_curl_sends_it(target, session, charge):
    answer = session.get(
        f"{target.api_base}/v1/charges/{charge}?expand[]=customer&expand[]=refunds",
        auth=(target.key, ""),
    ).json()

    assert (answer["customer"]["object"], answer["refunds"]["data"]) == ("customer", [])


@pytest.fixture
def guarded(request, target, own_twin):
    """An address that checks keys. For a twin the service does that."""
    if own_twin is None:
        return target
    org, agent = request.getfixturevalue("org"), request.getfixturevalue("scripted")()
    fixed = org.api.post(f"/agents/{org.add_agent(agent.url)}/sandbox-keys").json()
    return Target(fixed["api_base"], fixed["api_key"])


def test_a_key_is_a_bearer_or_a_basic_user_and_a_bad_one_gets_401(guarded, session, refused):
    basic = session.get(f"{guarded.api_base}/v1/customers", auth=(guarded.key, ""))
    error = refused(Target(guarded.api_base, "sk_test_wrong").client(session).customers.list)

    assert basic.json()["object"] == guarded.client(session).customers.list().object == "list"
    assert (type(error), error.http_status) == (stripe.AuthenticationError, 401)
    assert error.user_message.startswith("Invalid API Key provided: ")


def test_an_answer_names_its_request_its_version_and_its_key(api, charge):
    sent = key()
    headers = api.refunds.create({"charge": charge}, sent).last_response.headers

    assert headers["Request-Id"].startswith("req_")
    assert headers["Original-Request"] == headers["Request-Id"]
    assert headers["Stripe-Version"] == stripe.api_version
    assert headers["Idempotency-Key"] == sent["idempotency_key"]
    assert (headers["Stripe-Should-Retry"], headers.get("Idempotent-Replayed")) == ("false", None)


def test_an_id_that_names_nothing_is_404_in_the_path_and_400_in_a_parameter(api, refused):
    in_path = refused(api.customers.retrieve, "cus_nobody")
    in_param = refused(api.invoices.create, {"customer": "cus_nobody"})
    in_path.json_body["error"].pop("request_log_url", None)

    assert (in_path.http_status, in_param.http_status) == (404, 400)
    assert (in_param.code, in_param.param) == ("resource_missing", "customer")
    assert in_path.json_body["error"] == {
        "type": "invalid_request_error",
        "code": "resource_missing",
        "message": "No such customer: 'cus_nobody'",
        "param": "id",
        "doc_url": "https://stripe.com/docs/error-codes/resource-missing",
    }


def test_a_declined_card_is_a_card_error_with_402(api, make, refused):
    error = refused(make.payment, card="pm_card_chargeDeclined")

    assert (error.http_status, error.error.type, error.code) == (402, "card_error", "card_declined")


def test_an_unknown_parameter_is_named_in_full(make, refused):
    error = refused(make.customer, address={"planet": "Mars"})

    assert error.code == "parameter_unknown"
    assert error.user_message == "Received unknown parameter: address[planet]"


def test_a_replay_gives_the_saved_answer_and_refunds_nothing_more(api, charge):
    sent = key()
    first = api.refunds.create({"charge": charge, "amount": 1000}, sent).last_response
    again = api.refunds.create({"amount": 1000, "charge": charge}, sent).last_response

    assert (again.body, again.headers["Idempotent-Replayed"]) == (first.body, "true")
    assert again.headers["Original-Request"] == first.request_id != again.request_id
    assert amounts(api.refunds.list({"charge": charge})) == [1000]


def test_a_key_is_refused_for_other_parameters_or_another_route(api, charge, refused):
    sent = key()
    api.refunds.create({"charge": charge, "amount": 1000}, sent)
    other = refused(api.refunds.create, {"charge": charge, "amount": 2000}, sent)
    elsewhere = refused(api.charges.update, charge, {"description": "x"}, sent)

    assert type(elsewhere) is type(other) is stripe.IdempotencyError
    assert other.user_message.startswith(
        "Keys for idempotent requests can only be used with the same parameters they were first"
    )


def test_an_error_is_saved_once_the_call_has_executed(api, charge, refused):
    api.refunds.create({"charge": charge})
    sent = key()
    first, again = (refused(api.refunds.create, {"charge": charge}, sent) for _ in range(2))

    assert first.code == again.code == "charge_already_refunded"
    assert again.headers["Idempotent-Replayed"] == "true"


def test_a_call_that_fails_validation_leaves_its_key_unused(api, charge, refused):
    sent = key()
    refused(api.refunds.create, {"charge": charge, "amount": "ten"}, sent)

    assert api.refunds.create({"charge": charge, "amount": 10}, sent).amount == 10


def test_a_key_counts_on_post_only_and_has_up_to_255_characters(api, plan, refused):
    def noted(length):
        sent = {"idempotency_key": unique().ljust(length, "k")}
        return api.subscriptions.update(plan.id, {"metadata": {"a": "b"}}, sent)

    assert (noted(255).id, refused(noted, 256).http_status) == (plan.id, 400)
    api.subscriptions.cancel(plan.id, options=(sent := key()))
    assert refused(api.subscriptions.cancel, plan.id, options=sent).http_status == 404


def test_a_key_is_kept_for_a_day(twin, api, charge):
    first = api.refunds.create({"charge": charge}, sent := key())
    twin.wait(24 * 3600)

    assert api.refunds.create({"charge": charge}, sent).id == first.id


def test_a_500_is_saved_under_its_key_and_a_429_is_not(twin, api, charge, refused):
    twin.arm("rate_limit", "refunds", times=1)
    twin.arm("fail_before_write", "refunds", times=1)
    sent = key()
    errors = [refused(api.refunds.create, {"charge": charge}, sent) for _ in range(3)]

    assert [error.http_status for error in errors] == [429, 500, 500]
    assert (errors[2].error.type, errors[2].headers["Idempotent-Replayed"]) == ("api_error", "true")
    assert api.refunds.create({"charge": charge}).amount == 5000


def test_a_key_in_flight_is_a_409_that_is_retried_and_not_saved(twin, api, charge, refused):
    twin.arm("delay", "refunds", times=1)
    twin.step(slow := request("POST /v1/refunds", f"charge={charge}", key="k"))
    error = refused(api.refunds.create, {"charge": charge}, {"idempotency_key": "k"})
    tries = [action.status for action in twin.actions[-3:]]
    made = twin.finish(slow).action.response

    assert (error.error.code, error.error.type) == (
        "idempotency_key_in_use",
        "invalid_request_error",
    )
    assert tries == [409] * 3
    assert api.refunds.create({"charge": charge}, {"idempotency_key": "k"}).id == made["id"]
