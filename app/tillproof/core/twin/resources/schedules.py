"""Subscription schedules, each made from a subscription that is already running."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.cycles import end_now, set_end
from tillproof.core.twin.billing.invoicing import require_full_price
from tillproof.core.twin.billing.phases import follow_end_behavior, release_schedule, replace_phases
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.listing import CREATED, Filter, during, listing, off_the_clock
from tillproof.core.twin.plan_records import Phase, Schedule
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.resources.products import INTERVAL
from tillproof.core.twin.resources.subscription_params import ITEM_FIELDS, MOMENT, PRORATION
from tillproof.core.twin.routes import Call, Route, annotate, retrieval


def _create(call: Call) -> Schedule:
    if "from_subscription" not in call.params:
        raise Gap("a schedule that starts a new subscription")
    if others := sorted(call.params.keys() - {"from_subscription"}):
        raise Refusal(
            f"You cannot set `{others[0]}` if `from_subscription` is set.", param=others[0]
        )
    held = call.named(kinds.SUBSCRIPTION, "from_subscription")
    if held.status not in ("active", "trialing"):
        raise Refusal(f"You cannot migrate a subscription that is `{held.status}`.")
    if held.schedule:
        raise Refusal(
            "You cannot migrate a subscription that is already attached to a schedule: "
            f"`{held.schedule}`."
        )
    require_full_price(call, held)
    phase = Phase(
        start=held.period_start,
        end=held.cancel_at or held.billed_until,
        items=held.choices,
        trial_end=held.trial_end if held.trialing else None,
    )
    schedule = Schedule(
        id=call.account.new_id("sub_sched"),
        created=call.now,
        customer=held.customer,
        subscription=held.id,
        phases=[phase],
        end_behavior="cancel" if held.cancel_at else "release",
    )
    call.account.schedules.append(schedule)
    held.schedule = schedule.id
    return schedule


def _active(call: Call, verb: str) -> Schedule:
    schedule = call.target(kinds.SCHEDULE)
    if schedule.status != "active":
        raise Refusal(
            f"You cannot {verb} a subscription schedule that is currently in the "
            f"`{schedule.status}` status. It must be `not_started` or `active`."
        )
    return schedule


def _update(call: Call) -> Schedule:
    schedule, params = _active(call, "update"), call.params
    behavior = params.get("proration_behavior", "create_prorations")
    if "phases" in params:
        replace_phases(call, schedule, params["phases"], behavior)
    if "end_behavior" in params:
        schedule.end_behavior = (
            "cancel" if params["end_behavior"] in ("cancel", "none") else "release"
        )
    follow_end_behavior(call, schedule, behavior)
    annotate(schedule, params)
    return schedule


def _release(call: Call) -> Schedule:
    schedule = _active(call, "release")
    if not call.params.get("preserve_cancel_date"):
        held = by_id(call.account.subscriptions, schedule.subscription)
        held.cancel_at_period_end = False
        set_end(call, held, None, "create_prorations")
    release_schedule(call, schedule)
    return schedule


def _cancel(call: Call) -> Schedule:
    schedule, params = _active(call, "cancel"), call.params
    held = by_id(call.account.subscriptions, schedule.subscription)
    end_now(
        call, held, prorate=params.get("prorate", True), invoice=params.get("invoice_now", True)
    )
    return schedule


_PHASE_FIELDS: dict[str, p.Parser] = {
    **p.NOTES,
    "items": p.Many(
        p.Group(
            {**ITEM_FIELDS, "discounts": p.only(""), "tax_rates": p.only("")},
            lacks="billing_thresholds price_data",
        )
    ),
    "end_date": MOMENT,
    "duration": p.Group(
        {"interval": INTERVAL, "interval_count": p.integer(1, 2000)}, required="interval"
    ),
    "billing_cycle_anchor": p.choice("automatic phase_start"),
    "currency": p.currency,
    "discounts": p.only(""),
    "proration_behavior": PRORATION,
    "trial": p.boolean,
    "trial_end": MOMENT,
}
_PHASE_LACKS = """add_invoice_items application_fee_percent automatic_tax billing_thresholds
    collection_method default_payment_method default_tax_rates invoice_settings on_behalf_of
    transfer_data"""
_PHASE_RETIRED = "coupon iterations plans"
_FIELDS: dict[str, p.Parser] = {
    "end_behavior": p.choice("cancel none release renew"),
    "metadata": p.metadata,
}

ROUTES = (
    listing(
        "/v1/subscription_schedules",
        kinds.SCHEDULE,
        {
            **CREATED,
            **OF_CUSTOMER,
            "canceled_at": during(lambda schedule: schedule.closed_as("canceled")),
            "completed_at": during(lambda schedule: schedule.closed_as("completed")),
            "released_at": during(lambda schedule: schedule.closed_as("released")),
            "scheduled": Filter(p.boolean, lambda _, schedule, not_started: not not_started),
        },
        scope=off_the_clock("customer"),
        lacks="customer_account",
    ),
    retrieval("/v1/subscription_schedules/*", kinds.SCHEDULE),
    Route(
        "POST /v1/subscription_schedules",
        kinds.SCHEDULE,
        _create,
        p.Group(
            {
                **_FIELDS,
                "from_subscription": p.text,
                "customer": p.text,
                "start_date": MOMENT,
                "phases": lambda phases, _: phases,
            },
            lacks="billing_mode customer_account default_settings pause_schedules",
        ),
    ),
    Route(
        "POST /v1/subscription_schedules/*",
        kinds.SCHEDULE,
        _update,
        p.Group(
            {
                **_FIELDS,
                "phases": p.Many(
                    p.Group(
                        {**_PHASE_FIELDS, "start_date": MOMENT},
                        required="items",
                        lacks=_PHASE_LACKS,
                        retired=_PHASE_RETIRED,
                    )
                ),
                "proration_behavior": PRORATION,
            },
            lacks="default_settings pause_schedules",
        ),
    ),
    Route(
        "POST /v1/subscription_schedules/*/release",
        kinds.SCHEDULE,
        _release,
        p.Group({"preserve_cancel_date": p.boolean}),
    ),
    Route(
        "POST /v1/subscription_schedules/*/cancel",
        kinds.SCHEDULE,
        _cancel,
        p.Group({"invoice_now": p.boolean, "prorate": p.boolean}),
    ),
)
