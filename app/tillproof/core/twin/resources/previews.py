"""Invoice previews: the change is really made, on a copy of the account that is then dropped."""

from dataclasses import replace

from tillproof.core.evidence.actions import PREVIEW_PATH
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.cycles import end_now
from tillproof.core.twin.billing.passing_time import run_until
from tillproof.core.twin.errors import Gap, Refusal, no_upcoming_invoice
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.records import Invoice
from tillproof.core.twin.resources.subscription_params import (
    CANCEL_AT,
    ITEM_EDITS,
    MOMENT,
    PRORATING,
)
from tillproof.core.twin.resources.subscriptions import update_subscription
from tillproof.core.twin.routes import Call, Route


def _subscription(call: Call) -> Subscription:
    account, params = call.account, call.params
    customer = call.named(kinds.CUSTOMER, "customer").id if "customer" in params else None
    if "subscription" in params:
        held = call.named(kinds.SUBSCRIPTION, "subscription")
    elif "schedule" in params:
        held = by_id(account.subscriptions, call.named(kinds.SCHEDULE, "schedule").subscription)
    elif "subscription_details" in params:
        raise Gap("previewing a subscription that does not exist yet", param="subscription_details")
    else:
        raise Refusal("You must provide a subscription or a schedule to preview.")
    if customer not in (None, held.customer):
        raise Refusal("The subscription belongs to another customer.", param="subscription")
    return held


def _preview(call: Call) -> Invoice:
    account, held = call.account, _subscription(call)
    asked, known = call.params.get("subscription_details", {}), len(account.invoices)
    if asked.get("cancel_now") and not held.ended_at:
        end_now(call, held, prorate=asked.get("proration_behavior") != "none", invoice=True)
    elif asked:
        update_subscription(replace(call, params=asked), held)
    if len(account.invoices) == known:
        run_until(call, held, held.billed_until)
    if len(account.invoices) == known:
        raise no_upcoming_invoice(held.customer)
    invoice = account.invoices[known]
    invoice.starting_balance_minor = account.balance_minor(held.customer, invoice.currency)
    if invoice.reason == "subscription_cycle":
        invoice.reason = "upcoming"
    return invoice


_DETAILS = p.Group(
    {
        **PRORATING,
        "billing_cycle_anchor": p.Group(
            {"type": p.choice("now timestamp unchanged")}, required="type", lacks="timestamp"
        ),
        "cancel_at": p.Clearable(CANCEL_AT),
        "cancel_at_period_end": p.boolean,
        "cancel_now": p.boolean,
        "items": ITEM_EDITS,
        "trial_end": MOMENT,
    },
    lacks="""billing_mode billing_schedules default_tax_rates metadata pause resume_at
        start_date""",
)

ROUTES = (
    Route(
        f"POST {PREVIEW_PATH}",
        kinds.INVOICE,
        _preview,
        p.Group(
            {
                "customer": p.text,
                "subscription": p.text,
                "schedule": p.text,
                "subscription_details": _DETAILS,
                "preview_mode": p.only("next", of=p.choice("next recurring")),
            },
            lacks="""automatic_tax currency customer_account customer_details discounts
                invoice_items issuer on_behalf_of schedule_details""",
        ),
        previews=True,
    ),
)
