"""Older API versions: their shapes, and that an old call is graded as its new form."""

import json

import pytest

from tests.twin import sdk, tour
from tests.twin.sandbox import Sandbox, request
from tests.twin.shop import DAY, END_SECONDS, NOW, shop_with_plans
from tests.twin.typecheck import ShapeCheck
from tillproof.core.twin import ledger_of, refuse_late
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.params import Clearable, Group, Many
from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.versions import CURRENT_VERSION

ACACIA = "2025-02-24.acacia"
SUB, UPCOMING = "POST /v1/subscriptions/sub_ada", "GET /v1/invoices/upcoming"
PHASES = (
    f"phases[0][start_date]={END_SECONDS - 30 * DAY}&phases[0][items][0][price]=price_basic"
    "&phases[1][items][0][price]=price_annual&end_behavior=cancel&phases[1]"
)
PAYMENT = "amount=900&currency=eur&customer=cus_ada&confirm=true&payment_method=pm_card_visa"
UNTYPED_IN_ELEVEN = frozenset(
    {"dispute.evidence_details.submission_method", "subscription.plan", "subscription.quantity"}
)


@pytest.fixture
def sandbox():
    return Sandbox(start=shop_with_plans())


def stocked():
    sandbox = Sandbox(start=shop_with_plans())
    made = {
        "coupon": ("coupons", "id=TEN&percent_off=10"),
        "code": ("promotion_codes", "promotion[type]=coupon&promotion[coupon]=TEN"),
        "refund": ("refunds", "charge=ch_plan&amount=500"),
        "schedule": ("subscription_schedules", "from_subscription=sub_ben"),
    }
    ids = {
        it: sandbox.call(f"POST /v1/{to}", form).response["id"] for it, (to, form) in made.items()
    }
    return sandbox, ids


@pytest.mark.parametrize(
    ("call", "old", "new"),
    [
        (SUB, "coupon=TEN", "discounts[0][coupon]=TEN"),
        (SUB, "coupon=NONE", "discounts[0][coupon]=NONE"),
        (SUB, "coupon=", "discounts="),
        (SUB, "promotion_code={code}", "discounts[0][promotion_code]={code}"),
        (SUB, "billing_cycle_anchor=now", "billing_cycle_anchor[type]=now"),
        (SUB, "billing_cycle_anchor=unchanged", "billing_cycle_anchor[type]=unchanged"),
        (f"{SUB}/resume", "billing_cycle_anchor=now", "billing_cycle_anchor[type]=now"),
        ("POST /v1/promotion_codes", "coupon=TEN", "promotion[type]=coupon&promotion[coupon]=TEN"),
        (
            "POST /v1/credit_notes",
            "invoice=in_paid&amount=500&refund={refund}",
            "invoice=in_paid&amount=500&refunds[0][refund]={refund}",
        ),
        (
            "POST /v1/subscription_schedules/{schedule}",
            f"{PHASES}[iterations]=2",
            f"{PHASES}[duration][interval]=year&phases[1][duration][interval_count]=2",
        ),
        (
            "POST /v1/subscription_schedules/{schedule}",
            f"{PHASES}[coupon]=TEN",
            f"{PHASES}[discounts][0][coupon]=TEN",
        ),
        (
            "POST /v1/payment_intents",
            f"{PAYMENT}&payment_method_types[]=card",
            f"{PAYMENT}&allowed_payment_method_types[]=card",
        ),
    ],
)
def test_an_old_write_is_graded_as_its_new_form_whether_done_refused_or_late(call, old, new):
    def told(form, version):
        sandbox, ids = stocked()
        path, form = call.format(**ids), form.format(**ids)
        late = refuse_late(sandbox.state, request(path, form, stripe_version=version), now=NOW)
        spoilt = sandbox.call(path, f"{form}&colour=red", stripe_version=version)
        sent = sandbox.call(path, form, stripe_version=version)
        actions = [(it.outcome, it.effects, it.attempted) for it in (late.action, spoilt, sent)]
        return actions, ledger_of(sandbox.state)

    assert told(old, ACACIA) == told(new, CURRENT_VERSION)


@pytest.mark.parametrize(
    ("version", "call", "form", "outcome", "param"),
    [
        (ACACIA, SUB, "coupon=NONE", "refused", "coupon"),
        (ACACIA, SUB, "coupon=A&discounts[0][coupon]=B", "refused", "coupon"),
        (ACACIA, SUB, "billing_cycle_anchor=soon", "refused", "billing_cycle_anchor"),
        (ACACIA, SUB, "billing_cycle_anchor[type]=now", "refused", "billing_cycle_anchor"),
        (ACACIA, "POST /v1/promotion_codes", "promotion[coupon]=A", "refused", "promotion"),
        (ACACIA, "GET /v1/invoices/in_paid", "expand[]=payments", "refused", "expand"),
        (ACACIA, "POST /v1/customers/cus_ada", "coupon=A", "gap", "coupon"),
        (CURRENT_VERSION, SUB, "coupon=A", "refused", "coupon"),
        (None, SUB, "coupon=A", "gap", "coupon"),
        ("2019-12-03", "GET /v1/subscriptions", "", "gap", None),
    ],
)
def test_an_error_names_the_parameter_that_was_sent(sandbox, version, call, form, outcome, param):
    action = sandbox.call(call, form, stripe_version=version)

    assert (action.outcome, action.response["error"].get("param")) == (outcome, param)


def test_the_log_keeps_what_was_sent_and_the_state_no_trace_of_its_version():
    (old, _), (new, _) = stocked(), stocked()
    action = old.call(SUB, "coupon=TEN", stripe_version=ACACIA)
    new.call(SUB, "discounts[0][coupon]=TEN")

    assert action.params == {"coupon": "TEN"}
    assert action.response["discount"]["coupon"]["percent_off"] == 10
    assert old.call("GET /v1/subscriptions").response == new.call("GET /v1/subscriptions").response


def test_the_upcoming_invoice_is_a_read_that_takes_flat_parameters(sandbox):
    item = f"subscription_items[0][id]={derive_id('si', 'sub_ada')}"
    change = f"subscription=sub_ada&{item}&subscription_items[0][price]=price_pro"
    plain, changed, none = (
        sandbox.call(UPCOMING, form, stripe_version=ACACIA)
        for form in ("customer=cus_ada", change, "customer=cus_cleo")
    )

    assert (plain.response["total"], changed.response["total"]) == (3000, 6000)
    assert sorted(it["proration"] for it in changed.response["lines"]["data"]) == [
        False,
        True,
        True,
    ]
    assert "id" not in plain.response
    assert (none.status, none.response["error"]["code"]) == (404, "invoice_upcoming_none")
    assert (changed.is_read, sandbox.state) == (True, sandbox.first_state)


@pytest.mark.parametrize(
    ("header", "answered"),
    [
        (f"{ACACIA}; some_beta=v1", ACACIA),
        ("2099-01-01.zinnia", CURRENT_VERSION),
        ("latest\r\n", CURRENT_VERSION),
    ],
)
def test_the_answer_names_the_version_that_it_is_in(sandbox, header, answered):
    answer = sandbox.finish(request("GET /v1/customers", stripe_version=header))

    assert answer.response.headers["Stripe-Version"] == answered


def test_old_shapes_have_the_types_of_stripe_11():
    eleven = sdk.eleven()
    objects = list(tour.every_object(eleven.version, without=["invoice_payment"]))
    objects.append(tour.answer_of("POST /v1/billing_portal/sessions", eleven.version))
    check = ShapeCheck(eleven, UNTYPED_IN_ELEVEN, later_nulls=True)

    assert eleven.version == ACACIA
    assert check.faults(json.loads(json.dumps({"object": "list", "data": objects}))) == set()


def names_in(group, name, types, within=()):
    """A form for each parameter of that type, as deep as the twin looks."""
    for field, annotation in sdk.fields(types[name]).items():
        first, *rest = path = (*within, field)
        yield first + "".join(f"[{step}]" for step in rest)
        parser = group.fields.get(field)
        while isinstance(parser, Clearable | Many):
            path, parser = (*path, "0") if isinstance(parser, Many) else path, parser.item
        for inner in sdk.type_names(annotation) & types.keys() if isinstance(parser, Group) else ():
            yield from names_in(parser, inner, types, path)


def test_no_route_or_parameter_of_stripe_11_is_called_unknown():
    eleven, unknown = sdk.eleven(), set()
    sandbox = Sandbox(start=shop_with_plans().model_copy(update={"payments": (), "invoices": ()}))
    for pattern in filter(lambda it: " /v1/" in it, eleven.routes):
        call = pattern.replace("*", "x_1")
        if "Unrecognized" in (sandbox.call(call, "a=b", stripe_version=ACACIA).error or ""):
            unknown.add(pattern)
        if pattern in ROUTES or pattern == UPCOMING:
            group = ROUTES[pattern].params if pattern in ROUTES else Group({})
            for name in names_in(group, *eleven.param_types(pattern)):
                sandbox.state = sandbox.first_state
                if "unknown" in (
                    sandbox.call(call, f"{name}=x", stripe_version=ACACIA).error or ""
                ):
                    unknown.add(f"{pattern} {name}")

    assert unknown == {"POST /v1/refunds currency"}
