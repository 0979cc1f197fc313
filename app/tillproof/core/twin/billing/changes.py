"""Changing what a subscription is billed for: its items, its anchor and its trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.cycles import begin_trial, check_trial_end, restart_cycle
from tillproof.core.twin.billing.invoicing import invoice_now, require_full_price
from tillproof.core.twin.billing.prorating import charge_remaining, credit_unused, early_end_minor
from tillproof.core.twin.errors import Gap, Refusal, missing_param, only_one_of
from tillproof.core.twin.plan_records import Choice, Item, Subscription
from tillproof.core.twin.routes import Call, annotate

_MAX_ITEMS = 20


@dataclass(frozen=True, kw_only=True)
class Change:
    items: list[Item]
    """All that it has afterwards. One that it keeps has its old id."""
    proration_behavior: str = "create_prorations"
    proration_date: int | None = None
    restart: bool = False
    trial_end: int | None = None
    """Now, to end a trial."""


def apply_change(call: Call, held: Subscription, change: Change) -> None:
    check_plan(call, change.items, call.account.price_of(held).currency)
    at = prorated_from(call, held, change.proration_date)
    if held.paused_at:
        raise Gap("changing a paused subscription")
    trial_end = _trial_after(call, held, change)
    restart = not trial_end and (
        held.trialing or change.restart or _needs_new_cycle(call, held, change)
    )
    prorating = change.proration_behavior != "none" and not held.trialing
    _swap_items(
        call, held, change.items, at if prorating else None, whole=restart or bool(trial_end)
    )
    if trial_end:
        begin_trial(call, held, trial_end)
    elif held.trialing:
        held.trial_end = call.now
    if restart:
        restart_cycle(call, held)
    elif change.proration_behavior == "always_invoice":
        invoice_now(call, held)


def prorated_from(call: Call, held: Subscription, proration_date: int | None) -> int:
    if proration_date and not held.period_start <= proration_date <= held.period_end:
        message = "proration_date must be within the subscription's current period."
        raise Refusal(message, param="proration_date")
    return proration_date or call.now


def _trial_after(call: Call, held: Subscription, change: Change) -> int | None:
    """The end of the trial that it is in once the change is made."""
    if change.trial_end == call.now:
        return None
    if change.trial_end and not (held.trialing and change.trial_end == held.trial_end):
        check_trial_end(call, change.trial_end)
    end = change.trial_end or (held.trial_end if held.trialing else None)
    if end and change.restart:
        message = "The billing cycle anchor cannot be reset during a trial. Set trial_end to now."
        raise Refusal(message, param="billing_cycle_anchor")
    return end


def _needs_new_cycle(call: Call, held: Subscription, change: Change) -> bool:
    account = call.account
    was_free = not any(map(account.cost_minor, held.items))
    if was_free and any(map(account.cost_minor, change.items)):
        return True
    return account.interval_of(held.items[0]) is not account.interval_of(change.items[0])


def _swap_items(
    call: Call, held: Subscription, items: list[Item], at: int | None, *, whole: bool
) -> None:
    """Prorate from `at`, if there is one. With `whole` the period is over, so all is credited."""
    old, new = ({(i.id, i.price, i.quantity) for i in each} for each in (held.items, items))
    if at is not None and (whole or old != new):
        require_full_price(call, held)
        for item in held.items:
            if whole or (item.id, item.price, item.quantity) not in new:
                credit_unused(call, held, item, at)
        for item in items:
            if not whole and (item.id, item.price, item.quantity) not in old:
                charge_remaining(call, held, item, at)
    held.items = items
    if held.prorated_minor:
        held.prorated_minor = early_end_minor(held, held.period_end)


def check_plan(call: Call, choices: Sequence[Choice], currency: str | None) -> None:
    """Refuse items that cannot stand on one subscription, in that currency if one is given."""
    prices = [by_id(call.account.prices, chosen.price) for chosen in choices]
    if not 0 < len(prices) <= _MAX_ITEMS:
        raise Refusal(f"A subscription must have from 1 to {_MAX_ITEMS} items.", param="items")
    if len({price.id for price in prices}) < len(prices):
        raise Refusal("Cannot add multiple subscription items with the same price.", param="items")
    if any(price.currency != (currency or prices[0].currency) for price in prices):
        raise Refusal("Every price must be in the currency of the subscription.", param="items")
    if len({price.interval for price in prices}) > 1:
        raise Gap("a subscription whose items have different intervals", param="items")


def recurring_price(call: Call, given: p.Params, name: str, kept: Sequence[Choice]) -> str | None:
    """The price that an item's parameters name. An archived one may only be kept."""
    if "price" in given and "plan" in given and given["price"] != given["plan"]:
        raise only_one_of("plan", "price")
    if (price_id := given.get("price", given.get("plan"))) is None:
        return None
    param = f"{name}[price]" if name else "price"
    price = kinds.PRICE.get(call.account, price_id, param)
    if price.interval is None:
        raise Refusal("A subscription takes only prices of the type `recurring`.", param=param)
    if not price.active and all(chosen.price != price.id for chosen in kept):
        raise Refusal("The price specified is inactive.", param=param)
    return price.id


def new_item(call: Call, subscription_id: str, price_id: str) -> Item:
    item_id = call.account.new_id("si")
    return Item(id=item_id, created=call.now, subscription=subscription_id, price=price_id)


def edited_items(
    call: Call, subscription_id: str, held: Sequence[Item], edits: Mapping[str, p.Params]
) -> list[Item]:
    """Copies of `held` after `edits`, given by their parameters' names. No `id` adds an item."""
    items = {item.id: item.model_copy() for item in held}
    for name, edit in edits.items():
        price_id = recurring_price(call, edit, name, held)
        if "id" in edit:
            if (item := items.get(edit["id"])) is None:
                raise kinds.SUBSCRIPTION_ITEM.missing(edit["id"], f"{name}[id]")
        elif price_id is None or edit.get("deleted"):
            raise missing_param(f"{name}[{'id' if price_id else 'price'}]")
        else:
            item = new_item(call, subscription_id, price_id)
            items[item.id] = item
        if price_id and price_id != item.price:
            item.price, item.quantity = price_id, 1
        item.quantity = edit.get("quantity", item.quantity)
        annotate(item, edit)
        if edit.get("deleted"):
            del items[item.id]
    return list(items.values())


def numbered(edits: Sequence[p.Params]) -> dict[str, p.Params]:
    return {f"items[{index}]": edit for index, edit in enumerate(edits)}


def change_as_asked(call: Call, held: Subscription, items: list[Item], asked: p.Params) -> None:
    """Apply a direct update. The phase that is in force, if there is one, follows it."""
    trial_end = asked.get("trial_end")
    change = Change(
        items=items,
        proration_behavior=asked.get("proration_behavior", "create_prorations"),
        proration_date=asked.get("proration_date"),
        restart=asked.get("billing_cycle_anchor", {}).get("type") == "now",
        trial_end=call.now if trial_end == "now" else trial_end,
    )
    apply_change(call, held, change)
    if schedule := call.account.schedule_of(held):
        phase = schedule.phases[schedule.current]
        phase.items, phase.trial_end = held.choices, held.trial_end if held.trialing else None
