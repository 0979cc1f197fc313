"""`expand`: paths are checked against the kinds of object first, then followed in the JSON."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from tillproof.core.twin import kinds
from tillproof.core.twin.errors import Gap, Refusal, quoted
from tillproof.core.twin.kinds import Kind
from tillproof.core.twin.listing import newest_first
from tillproof.core.twin.rendering.view import Json, Shape, View
from tillproof.core.twin.stripe_names import OBJECT_FIELDS, RETIRED_OBJECT_FIELDS

Path: TypeAlias = Sequence[tuple[str, Kind[Any] | None]]
"""Field names, each with the kind of object that it leads to, if it leads to one."""

_MAX_LEVELS = 4
_CUSTOMER = {"customer": kinds.CUSTOMER}
_INVOICE = {"invoice": kinds.INVOICE}
_CLOCK = {"test_clock": kinds.CLOCK}

LINKS: Mapping[str, Mapping[str, Kind[Any]]] = {
    "charge": {**_CUSTOMER, "payment_intent": kinds.PAYMENT_INTENT, "refunds.data": kinds.REFUND},
    "credit_note": {
        **_CUSTOMER,
        **_INVOICE,
        "customer_balance_transaction": kinds.BALANCE_ENTRY,
        "lines.data": kinds.CREDIT_LINE,
        "refunds.refund": kinds.REFUND,
    },
    "customer": {
        **_CLOCK,
        "invoice_settings.default_payment_method": kinds.CARD,
        "subscriptions.data": kinds.SUBSCRIPTION,
    },
    "customer_balance_transaction": {**_CUSTOMER, **_INVOICE, "credit_note": kinds.CREDIT_NOTE},
    "discount": {
        **_CUSTOMER,
        "promotion_code": kinds.PROMOTION_CODE,
        "source.coupon": kinds.ANY_COUPON,
    },
    "invoice": {
        **_CLOCK,
        **_CUSTOMER,
        "discounts": kinds.DISCOUNT,
        "lines.data": kinds.INVOICE_LINE,
        "parent.subscription_details.subscription": kinds.SUBSCRIPTION,
        "payments.data": kinds.INVOICE_PAYMENT,
    },
    "invoice_payment": {**_INVOICE, "payment.payment_intent": kinds.PAYMENT_INTENT},
    "invoiceitem": {**_CLOCK, **_CUSTOMER, **_INVOICE, "discounts": kinds.DISCOUNT},
    "line_item": {
        "discounts": kinds.DISCOUNT,
        "pricing.price_details.price": kinds.PRICE,
        "subscription": kinds.SUBSCRIPTION,
    },
    "payment_intent": {**_CUSTOMER, "latest_charge": kinds.CHARGE, "payment_method": kinds.CARD},
    "payment_method": _CUSTOMER,
    "plan": {"product": kinds.PRODUCT},
    "price": {"product": kinds.PRODUCT},
    "product": {"default_price": kinds.PRICE},
    "promotion_code": {**_CUSTOMER, "promotion.coupon": kinds.ANY_COUPON},
    "refund": {
        **_CUSTOMER,
        "charge": kinds.CHARGE,
        "payment_intent": kinds.PAYMENT_INTENT,
        "payment_method": kinds.CARD,
    },
    "subscription": {
        **_CLOCK,
        **_CUSTOMER,
        "default_payment_method": kinds.CARD,
        "discounts": kinds.DISCOUNT,
        "items.data": kinds.SUBSCRIPTION_ITEM,
        "latest_invoice": kinds.INVOICE,
        "schedule": kinds.SCHEDULE,
    },
    "subscription_item": {"discounts": kinds.DISCOUNT, "plan": kinds.PLAN, "price": kinds.PRICE},
    "checkout.session": {
        **_CUSTOMER,
        "line_items.data": kinds.PURCHASE,
        "payment_intent": kinds.PAYMENT_INTENT,
    },
    "dispute": {"charge": kinds.CHARGE, "payment_intent": kinds.PAYMENT_INTENT},
    "item": {"price": kinds.PRICE},
    "subscription_schedule": {
        **_CUSTOMER,
        **_CLOCK,
        "phases.items.price": kinds.PRICE,
        "subscription": kinds.SUBSCRIPTION,
    },
}


def refunds_of(view: View, charge: Json) -> Json:
    refunds = (r for r in view.account.refunds if r.payment == charge["payment_intent"])
    url = f"/v1/refunds?charge={charge['id']}"
    return view.nested_list(kinds.REFUND, newest_first(refunds), url)


def _subscriptions(view: View, customer: Json) -> Json:
    held = (s for s in view.account.subscriptions if s.customer == customer["id"])
    url = f"/v1/subscriptions?customer={customer['id']}"
    return view.nested_list(
        kinds.SUBSCRIPTION, newest_first(s for s in held if not s.ended_at), url
    )


def _payments(view: View, invoice: Json) -> Json:
    paid = [i for i in kinds.INVOICE_PAYMENT.records(view.account) if i.id == invoice["id"]]
    url = f"/v1/invoice_payments?invoice={invoice['id']}"
    return view.nested_list(kinds.INVOICE_PAYMENT, paid, url)


def _line_items(view: View, checkout: Json) -> Json:
    lines = kinds.CHECKOUT.get(view.account, checkout["id"]).lines
    url = f"/v1/checkout/sessions/{checkout['id']}/line_items"
    return view.nested_list(kinds.PURCHASE, lines, url)


_ON_REQUEST: Mapping[str, Callable[[View, Json], Json]] = {
    "refunds": refunds_of,
    "subscriptions": _subscriptions,
    "payments": _payments,
    "line_items": _line_items,
}
"""Lists that are absent from their object until they are expanded."""


def plan_path(text: str, kind: Kind[Any], shapes: Mapping[str, Shape], *, paged: bool) -> Path:
    """Check one `expand` entry for a route that returns `kind`. Raises Refusal or Gap."""
    names = text.split(".")
    if len(names) > _MAX_LEVELS:
        raise Refusal(
            f"You cannot expand more than {_MAX_LEVELS} levels of a property. "
            f"Property: {quoted(text)}",
            code="property_expansion_max_depth",
            param="expand",
        )
    if not paged:
        return _plan(names, kind, shapes)
    if names[0] != "data":
        raise _cannot_expand(text, f" You may want to try expanding 'data.{quoted(text)}' instead.")
    return [("data", kind), *_plan(names[1:], kind, shapes)]


def _plan(names: list[str], kind: Kind[Any], shapes: Mapping[str, Shape]) -> Path:
    if not names:
        return []
    shape = shapes[kind.name]
    if names[0] in shape.later_fields:
        raise _cannot_expand(names[0])
    for link, target in {**LINKS.get(kind.name, {}), **shape.old_links}.items():
        steps = link.split(".")
        if names[: len(steps)] == steps:
            on_the_way = [(step, None) for step in steps[:-1]]
            return [*on_the_way, (steps[-1], target), *_plan(names[len(steps) :], target, shapes)]
        if names == steps[: len(names)]:
            return [(name, None) for name in names]
    if names[0] in f"{OBJECT_FIELDS[kind.name]} {RETIRED_OBJECT_FIELDS.get(kind.name, '')}".split():
        if names[0] in shape.nulls:
            return []
        raise Gap(f"expanding {quoted('.'.join(names))} on a {kind.name}", param="expand")
    raise _cannot_expand(names[0])


def _cannot_expand(name: str, hint: str = "") -> Refusal:
    return Refusal(f"This property cannot be expanded ({quoted(name)}).{hint}", param="expand")


def expand(view: View, node: Json, path: Path) -> None:
    """Follow a planned path, putting objects in place of ids."""
    if not path:
        return
    name, kind = path[0]
    if name not in node:
        node[name] = _ON_REQUEST[name](view, node)

    def follow(value: Json | str | None) -> Json | str | None:
        if isinstance(value, str) and kind:
            if (record := kind.find(view.account, value)) is None:
                return {"id": value, "object": kind.name, "deleted": True}
            value = view.render(kind, record)
        if isinstance(value, dict):
            expand(view, value, path[1:])
        return value

    found = node[name]
    node[name] = [follow(item) for item in found] if isinstance(found, list) else follow(found)
