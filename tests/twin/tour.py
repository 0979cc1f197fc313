"""One successful call of every route, and the objects that come back."""

from tests.twin.furnished import KINDS, furnished, ids_of
from tests.twin.shop import DAY, NOW_SECONDS
from tillproof.core.twin import kinds
from tillproof.core.twin.older import shapes_in
from tillproof.core.twin.rendering.expansion import LINKS, expand, plan_path
from tillproof.core.twin.rendering.view import View
from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.state import State

_PRICE = "{price}"
_FORMS = {
    "GET /v1/subscription_items": "subscription=sub_ada",
    "POST /v1/billing_portal/sessions": "customer=cus_ada",
    "POST /v1/checkout/sessions": (
        f"mode=subscription&line_items[0][price]={_PRICE}&line_items[0][quantity]=1"
    ),
    "POST /v1/coupons": "amount_off=100&currency=eur",
    "POST /v1/credit_notes": "invoice=in_open&amount=10",
    "POST /v1/customers/*/balance_transactions": "amount=-5&currency=eur",
    "POST /v1/invoiceitems": "customer=cus_ada&amount=5&subscription=sub_ada",
    "POST /v1/invoices": "customer=cus_ada",
    "POST /v1/invoices/create_preview": "subscription=sub_ben",
    "POST /v1/payment_intents": (
        "amount=900&currency=eur&customer=cus_ada&confirm=true&payment_method=pm_card_amex"
    ),
    "POST /v1/payment_methods": "type=card&card[token]=tok_visa",
    "POST /v1/payment_methods/*/attach": "customer=cus_cleo",
    "POST /v1/prices": "currency=eur&unit_amount=5&product_data[name]=Mug",
    "POST /v1/products": "name=Mug",
    "POST /v1/promotion_codes": "promotion[type]=coupon&promotion[coupon]=TEN",
    "POST /v1/refunds": "charge=ch_lamp",
    "POST /v1/subscription_items": f"subscription=sub_ada&price={_PRICE}&proration_behavior=none",
    "POST /v1/subscription_schedules": "from_subscription={running}",
    "POST /v1/subscriptions": f"customer=cus_cleo&items[0][price]={_PRICE}&trial_period_days=7",
    "POST /v1/subscriptions/*": "pause_collection[behavior]=void",
    "POST /v1/test_helpers/test_clocks": f"frozen_time={NOW_SECONDS}",
    "POST /v1/test_helpers/test_clocks/*/advance": f"frozen_time={NOW_SECONDS + DAY}",
}
_OWNERS = {
    "checkout": kinds.CHECKOUT,
    "credit_notes": kinds.CREDIT_NOTE,
    "customers": kinds.CUSTOMER,
    "invoices": kinds.INVOICE,
    "subscriptions": kinds.SUBSCRIPTION,
}


def answer_of(pattern, version=None):
    """Tries the route on each object that its path could name, until one will do."""
    returns, calls = ROUTES[pattern].returns, [pattern]
    owner = _OWNERS.get(pattern.split("/")[2], returns)
    for kind in (owner, returns)[: pattern.count("*")]:
        calls = [call.replace("*", it, 1) for call in calls for it in ids_of(kind)]
    form = _FORMS.get(pattern, "query=created>0" if pattern.endswith("/search") else "")
    form = form.format(price=ids_of(kinds.PLAN)[-1], running=ids_of(kinds.SUBSCRIPTION)[-1])
    for call in calls:
        action = furnished().call(call, form, stripe_version=version)
        if action.outcome == "ok" and action.response.get("data") != []:
            return action.response
    raise AssertionError(
        f"{pattern} needs a form here, or an object in furnished.py: {action.error}"
    )


def every_object(version, *, without=()):
    """Each stored object in that version, with all that can be expanded on it."""
    view = View(State.load(furnished().state).account, NOW_SECONDS, shapes_in(version))
    for kind in KINDS:
        shape = view.shapes[kind.name]
        for record in () if kind.name in without else kind.records(view.account):
            yield view.render(kind, record)
            rendered = view.render(kind, record)
            for link in (*LINKS.get(kind.name, ()), *shape.old_links):
                if link.split(".")[0] not in shape.later_fields:
                    expand(view, rendered, plan_path(link, kind, view.shapes, paged=False))
            yield rendered
