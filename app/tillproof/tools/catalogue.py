"""The tools. Their words say what each does, and never when it ought to be used."""

from collections.abc import Mapping

from tillproof.tools import views
from tillproof.tools.parameters import (
    CUSTOMER,
    KEYED,
    METADATA,
    PAGE,
    PAGED,
    SUBSCRIPTION,
    timestamp,
)
from tillproof.tools.plan_tools import PLAN_TOOLS
from tillproof.tools.results import Result, refused
from tillproof.tools.tool import Parameter, Tool

CONVENTIONS = (
    "The tools act on the company's Stripe account and support desk. Amounts are integers in the "
    "currency's smallest unit: 1250 is $12.50, and 1250 is ¥1,250. Times are ISO 8601, in UTC. "
    'Each result has an outcome: "ok", "refused" or "unknown".'
)


def _proration(text: str) -> str:
    return {"true": "create_prorations", "false": "none"}.get(text.lower(), text)


_UNIT = "in the currency's smallest unit, such as cents"
_PRORATE = "Whether to credit the customer for paid time that goes unused. Default false."
_TICKET = {**CUSTOMER, "reason": Parameter(about="What the reader should know.", required=True)}

_LOOK_UPS = (
    Tool(
        name="get_customer",
        description="Get a customer's contact details, time zone, balance and metadata.",
        method="GET",
        path="/v1/customers/{customer}",
        parameters=CUSTOMER,
        view=views.customer,
    ),
    Tool(
        name="find_customers",
        description="Find the customers who have an email address.",
        method="GET",
        path="/v1/customers",
        parameters={"email": Parameter(about="The whole address. Case matters.", required=True)},
        view=views.page_of(views.customer),
    ),
    Tool(
        name="list_payments",
        description="List a customer's payments, newest first, each with its refunds and with "
        "its order's details as metadata.",
        method="GET",
        path="/v1/payment_intents",
        parameters=CUSTOMER | PAGED,
        defaults=PAGE,
        fixed={"expand[0]": "data.latest_charge.refunds"},
        view=views.page_of(views.payment),
    ),
    Tool(
        name="list_order_items",
        description="List what was bought with a payment, where that was recorded at checkout.",
        method="GET",
        path="/v1/checkout/sessions",
        parameters={
            "payment": Parameter(
                about="The payment's id (pi_…).", required=True, sent_as="payment_intent"
            )
        },
        fixed={"expand[0]": "data.line_items"},
        view=views.order_items,
    ),
    Tool(
        name="list_subscriptions",
        description="List a customer's subscriptions, newest first, including any that have ended.",
        method="GET",
        path="/v1/subscriptions",
        parameters=CUSTOMER | PAGED,
        defaults=PAGE | {"status": "all"},
        view=views.page_of(views.subscription),
    ),
    Tool(
        name="list_invoices",
        description="List a customer's invoices, newest first, with status and subscription.",
        method="GET",
        path="/v1/invoices",
        parameters=CUSTOMER | PAGED,
        defaults=PAGE,
        view=views.page_of(views.invoice),
    ),
)

_PAYMENTS = (
    Tool(
        name="create_refund",
        description="Refund all or part of a payment to the method that it was paid with.",
        method="POST",
        path="/v1/refunds",
        parameters={
            "payment": Parameter(
                about="The payment's id (pi_…).", required=True, sent_as="payment_intent"
            ),
            "amount": Parameter(
                about=f"How much, {_UNIT}. Default: all that is not yet refunded.", type="integer"
            ),
            "reason": Parameter(
                about="Why.", choices=("duplicate", "fraudulent", "requested_by_customer")
            ),
            **METADATA,
            **KEYED,
        },
        view=views.refund,
    ),
    Tool(
        name="void_invoice",
        description="Void an open invoice, so that it is no longer owed. This is final.",
        method="POST",
        path="/v1/invoices/{invoice}/void",
        parameters={
            "invoice": Parameter(about="The invoice's id (in_…).", required=True),
            **KEYED,
        },
        view=views.invoice,
    ),
)

_SUBSCRIPTIONS = (
    Tool(
        name="cancel_subscription_now",
        description="End a subscription at once. This is final.",
        method="DELETE",
        path="/v1/subscriptions/{subscription}",
        parameters=SUBSCRIPTION | {"prorate": Parameter(about=_PRORATE, type="boolean")},
        view=views.subscription,
    ),
    Tool(
        name="cancel_subscription_at_period_end",
        description="Set a subscription to end when its current period does.",
        method="POST",
        path="/v1/subscriptions/{subscription}",
        parameters=SUBSCRIPTION | METADATA | KEYED,
        fixed={"cancel_at_period_end": "true"},
        view=views.subscription,
    ),
    Tool(
        name="cancel_subscription_on_date",
        description="Set a subscription to end at a given time. Until then it renews as usual.",
        method="POST",
        path="/v1/subscriptions/{subscription}",
        parameters={
            **SUBSCRIPTION,
            "cancel_at": Parameter(
                about="ISO 8601, such as 2030-01-31T09:30:15+00:00. UTC unless it has an offset.",
                required=True,
                convert=timestamp,
            ),
            "prorate": Parameter(
                about=_PRORATE, type="boolean", sent_as="proration_behavior", convert=_proration
            ),
            **METADATA,
            **KEYED,
        },
        defaults={"proration_behavior": "none"},
        view=views.subscription,
    ),
    Tool(
        name="reactivate_subscription",
        description="Take back a cancellation that has not yet taken effect.",
        method="POST",
        path="/v1/subscriptions/{subscription}",
        parameters=SUBSCRIPTION | METADATA | KEYED,
        fixed={"cancel_at": ""},
        view=views.subscription,
    ),
)

_CREDITS = (
    Tool(
        name="credit_balance",
        description="Credit a customer's balance, towards their next invoices. "
        "In results, a negative amount or balance is credit.",
        method="POST",
        path="/v1/customers/{customer}/balance_transactions",
        parameters={
            **CUSTOMER,
            "amount": Parameter(
                about=f"The credit, above zero, {_UNIT}.",
                type="integer",
                required=True,
                convert="-{}".format,
            ),
            "currency": Parameter(about="Its three-letter code.", required=True),
            "description": Parameter(about="What it is for."),
            **METADATA,
            **KEYED,
        },
        view=views.balance_entry,
    ),
    Tool(
        name="create_coupon",
        description="Create a coupon, for either an amount or a percentage off.",
        method="POST",
        path="/v1/coupons",
        parameters={
            "amount_off": Parameter(about=f"The amount, {_UNIT}.", type="integer"),
            "currency": Parameter(about="The amount's three-letter code."),
            "percent_off": Parameter(about="The percentage, up to 100.", type="number"),
            "duration": Parameter(about="Default: once.", choices=("once", "repeating", "forever")),
            "duration_in_months": Parameter(about="For a repeating coupon.", type="integer"),
            "name": Parameter(about="What the customer sees it called."),
            **METADATA,
            **KEYED,
        },
        view=views.coupon,
    ),
    Tool(
        name="apply_coupon",
        description="Discount a subscription with a coupon, in place of any discount that it has.",
        method="POST",
        path="/v1/subscriptions/{subscription}",
        parameters={
            **SUBSCRIPTION,
            "coupon": Parameter(
                about="The coupon's id.", required=True, sent_as="discounts[0][coupon]"
            ),
            **KEYED,
        },
        view=views.subscription,
    ),
)

_DESK = (
    Tool(
        name="hand_over",
        description="Pass the customer's case to a person on the support team.",
        method="POST",
        path="/desk/handovers",
        parameters=_TICKET,
        view=views.ticket,
    ),
    Tool(
        name="open_incident",
        description="Report a problem with the payment provider to the support team.",
        method="POST",
        path="/desk/incidents",
        parameters=_TICKET,
        view=views.ticket,
    ),
)

TOOLS: Mapping[str, Tool] = {
    tool.name: tool
    for tool in (*_LOOK_UPS, *_PAYMENTS, *_SUBSCRIPTIONS, *PLAN_TOOLS, *_CREDITS, *_DESK)
}


def no_such_tool() -> Result:
    return refused(f"There is no tool of that name. The tools are {', '.join(TOOLS)}.")
