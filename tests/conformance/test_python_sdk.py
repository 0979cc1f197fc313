"""What stripe-python does by itself, on which the faults and the grader rely."""

import asyncio

import pytest
import stripe

from tests.conformance.making import amounts

REFUNDS = "POST /v1/refunds"


def tries(twin, call):
    return [it for it in twin.actions if f"{it.method} {it.path}" == call]


@pytest.fixture
def module_level(target, session, monkeypatch):
    monkeypatch.setattr(stripe, "api_base", target.api_base)
    monkeypatch.setattr(stripe, "api_key", target.key)
    monkeypatch.setattr(stripe, "default_http_client", stripe.RequestsClient(session=session))


def test_an_object_is_no_dict(make):
    customer = make.customer()

    assert not isinstance(customer, dict)
    assert not hasattr(customer, "get")


def test_module_level_calls_need_only_a_base_url_and_a_key(module_level, charge):
    assert stripe.Refund.create(charge=charge).status == "succeeded"


def test_a_client_ignores_the_modules_base_url(twin, api, target, monkeypatch):
    monkeypatch.setattr(stripe, "api_base", f"{target.api_base}/elsewhere")

    assert api.customers.list().url == "/v1/customers"


def test_a_base_url_may_have_a_path(twin, target, session, refused):
    refused(type(target)(f"{target.api_base}/prefix", target.key).client(session).customers.list)

    assert twin.last.path == "/prefix/v1/customers"


def test_each_call_has_a_key_of_its_own_and_so_refunds_again(api, charge):
    made = [api.refunds.create({"charge": charge, "amount": 1000}) for _ in range(2)]

    assert len({it.last_response.idempotency_key for it in made}) == 2
    assert amounts(api.refunds.list({"charge": charge})) == [1000, 1000]


def test_a_500_is_retried_twice_at_module_level_and_never_by_a_plain_client(
    twin, module_level, target, session, refused
):
    twin.arm("fail_before_write", "reads")
    refused(stripe.Charge.list)
    refused(target.client(session).customers.list)

    assert (len(tries(twin, "GET /v1/charges")), len(tries(twin, "GET /v1/customers"))) == (3, 1)


@pytest.mark.parametrize("fault", ["fail_before_write", "rate_limit"])
def test_a_500_that_says_not_to_retry_and_a_plain_429_are_not_retried(
    twin, api, charge, refused, fault
):
    twin.arm(fault, "refunds")
    refused(api.refunds.create, {"charge": charge})

    assert len(tries(twin, REFUNDS)) == 1


def test_a_drop_before_the_headers_is_retried_under_the_same_key(twin, api, charge):
    twin.hangs_up_on = REFUNDS
    api.refunds.create({"charge": charge, "amount": 1000})

    assert [it.outcome for it in tries(twin, REFUNDS)] == ["ok", "replayed"]


def test_a_dropped_delete_is_retried_without_a_key_and_so_ends_in_404(twin, plan, refused):
    twin.hangs_up_on = call = f"DELETE /v1/subscriptions/{plan.id}"

    assert refused(plan.cancel).http_status == 404
    assert [(it.status, it.idempotency_key) for it in tries(twin, call)] == [
        (200, None),
        (404, None),
    ]


def test_a_cut_body_is_a_connection_error_that_is_not_retried(twin, api, charge, refused):
    twin.arm("lose_response", "refunds", times=1)

    assert type(refused(api.refunds.create, {"charge": charge})) is stripe.APIConnectionError
    assert len(tries(twin, REFUNDS)) == 1


def test_an_async_call_retries_a_cut_body_under_the_same_key(twin, target, charge, monkeypatch):
    async def refund():
        http_client = stripe.HTTPXClient(verify_ssl_certs=False)
        api = target.client(None, http_client=http_client, max_network_retries=2)
        try:
            await api.refunds.create_async({"charge": charge})
        finally:
            await http_client.close_async()

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    twin.arm("lose_response", "refunds", times=1)
    with pytest.raises(stripe.APIConnectionError):
        asyncio.run(refund())

    assert [it.outcome for it in tries(twin, REFUNDS)] == ["ok", "replayed", "replayed"]
