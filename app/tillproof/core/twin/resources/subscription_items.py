"""A subscription's items, changed one at a time."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.changes import change_as_asked, edited_items
from tillproof.core.twin.errors import missing_param
from tillproof.core.twin.listing import belonging_to, listing
from tillproof.core.twin.plan_records import Item, Subscription
from tillproof.core.twin.resources.subscription_params import (
    ITEM_FIELDS,
    ITEM_LACKS,
    PAYMENT_BEHAVIOR,
    PRORATING,
)
from tillproof.core.twin.resources.subscriptions import require_running
from tillproof.core.twin.routes import Call, Deleted, Route, retrieval


def _edit(call: Call, held: Subscription, edit: p.Params) -> list[Item]:
    items = edited_items(call, held.id, held.items, {"": edit})
    if edit.keys() <= {"id", "metadata"}:
        held.items = items
    else:
        require_running(held)
        change_as_asked(call, held, items, call.params)
    return items


def _create(call: Call) -> Item:
    if not call.params.keys() & {"price", "plan"}:
        raise missing_param("price")
    return _edit(call, call.named(kinds.SUBSCRIPTION, "subscription"), call.params)[-1]


def _update(call: Call) -> Item:
    item = call.target(kinds.SUBSCRIPTION_ITEM)
    held = by_id(call.account.subscriptions, item.subscription)
    return by_id(_edit(call, held, {**call.params, "id": item.id}), item.id)


def _delete(call: Call) -> Deleted:
    item = call.target(kinds.SUBSCRIPTION_ITEM)
    held = by_id(call.account.subscriptions, item.subscription)
    _edit(call, held, {"id": item.id, "deleted": True})
    return Deleted(item.id)


_BILLING = {**PRORATING, "payment_behavior": PAYMENT_BEHAVIOR}

ROUTES = (
    listing(
        "/v1/subscription_items",
        kinds.SUBSCRIPTION_ITEM,
        {"subscription": belonging_to(kinds.SUBSCRIPTION, lambda _, item: item.subscription)},
        required="subscription",
    ),
    retrieval("/v1/subscription_items/*", kinds.SUBSCRIPTION_ITEM),
    Route(
        "POST /v1/subscription_items",
        kinds.SUBSCRIPTION_ITEM,
        _create,
        p.Group(
            {**ITEM_FIELDS, **_BILLING, "subscription": p.text},
            required="subscription",
            lacks=ITEM_LACKS,
            retired="prorate",
        ),
    ),
    Route(
        "POST /v1/subscription_items/*",
        kinds.SUBSCRIPTION_ITEM,
        _update,
        p.Group(
            {**ITEM_FIELDS, **_BILLING, "off_session": p.boolean},
            lacks=ITEM_LACKS,
            retired="prorate",
        ),
    ),
    Route(
        "DELETE /v1/subscription_items/*",
        kinds.SUBSCRIPTION_ITEM,
        _delete,
        p.Group(_BILLING, lacks="clear_usage", retired="prorate"),
    ),
)
