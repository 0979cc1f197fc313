"""What a write meant to do to a subscription's plan, its trial and its pauses."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.evidence.ledger import LedgerPause, PlanItem, plan_minor
from tillproof.core.evidence.subscription_changes import subscription_changes
from tillproof.core.periods import moment_of
from tillproof.core.twin import kinds
from tillproof.core.twin.forms import Raw, RawParams
from tillproof.core.twin.intents.reading import Reading, amount
from tillproof.core.twin.params import MAX_TIMESTAMP
from tillproof.core.twin.plan_ledger import plan_of, subscription_entry
from tillproof.core.twin.plan_records import Choice, Sold, Subscription


def subscription_named(call: Reading) -> Subscription | None:
    part = call.find(kinds.SUBSCRIPTION_ITEM) or call.find(kinds.SCHEDULE)
    named = call.find(kinds.SUBSCRIPTION, "subscription")
    return named or kinds.SUBSCRIPTION.find(call.account, part and part.subscription)


def on_subscription(call: Reading, kind: EffectKind, **fields: object) -> Effect:
    if (held := subscription_named(call)) is not None:
        fields = {
            "target": held.id,
            "customer": held.customer,
            "amount_minor": sum(map(call.account.cost_minor, held.items)),
            "currency": call.account.price_of(held).currency,
            **fields,
        }
    return Effect.model_validate({"kind": kind, **fields})


def date_given(value: Raw | None) -> datetime | None:
    seconds = amount(value)
    return moment_of(seconds) if seconds and seconds <= MAX_TIMESTAMP else None


def choice_given(call: Reading, given: RawParams, old: Choice | None = None) -> Choice | None:
    """An item as its parameters would leave it, or None if they cannot be read."""
    named = given.get("price", given.get("plan", old.price if old else None))
    price = kinds.PLAN.find(call.account, named)
    if price is None or "price_data" in given:
        return None
    kept = old.quantity if old and old.price == price.id else 1
    quantity = amount(given.get("quantity", str(kept)))
    return None if quantity is None else Choice(price=price.id, quantity=quantity)


def plan_given(call: Reading, choices: Sequence[Choice | None]) -> tuple[PlanItem, ...]:
    """Empty unless every item could be read."""
    readable = [chosen for chosen in choices if chosen]
    return plan_of(call.account, readable) if len(readable) == len(choices) else ()


def plan_change(call: Reading, plan: tuple[PlanItem, ...], **when: object) -> Effect:
    price = plan_minor(plan) if plan else None
    return on_subscription(call, EffectKind.PLAN_CHANGE, plan=plan, amount_minor=price, **when)


def item_edits(call: Reading, edits: Sequence[RawParams]) -> Iterator[Effect]:
    held = subscription_named(call)
    items: dict[object, Choice | None] = {item.id: item for item in held.items} if held else {}
    for index, edit in enumerate(edits):
        key = str(edit.get("id", index))
        if str(edit.get("deleted")).lower() == "true":
            items.pop(key, None)
        elif edit.keys() & {"plan", "price", "price_data", "quantity"}:
            known = key in items or "id" not in edit
            items[key] = choice_given(call, edit, items.get(key)) if known else None
    plan = plan_given(call, list(items.values()))
    if plan != plan_of(call.account, held.items) if held else items:
        yield plan_change(call, plan, immediate=True)


def item_deletion(call: Reading) -> Iterator[Effect]:
    return item_edits(call, [{"id": call.ids[0], "deleted": "true"}])


def _becoming(call: Reading, detail: str, **terms: object) -> Iterator[Effect]:
    """The effects of giving the subscription these terms."""
    if (held := subscription_named(call)) is None:
        yield Effect(kind=EffectKind.FREE_TIME, detail=detail)
        return
    old = subscription_entry(call.account, held)
    about = on_subscription(call, EffectKind.SUBSCRIPTION_CHANGE)
    for change in subscription_changes(old, old.model_copy(update=terms)):
        yield about.model_copy(update=change)


def trial(call: Reading, given: Raw | None) -> Iterator[Effect]:
    held = subscription_named(call)
    if given == "now":
        if held is None or held.trialing:
            yield on_subscription(call, EffectKind.SUBSCRIPTION_CHANGE, detail="trial cut short")
    elif end := date_given(given):
        yield from _becoming(call, "trial", trial_end=end)
    elif given:
        yield on_subscription(call, EffectKind.FREE_TIME, amount_minor=None, detail="trial")


def pause(call: Reading) -> Iterator[Effect]:
    given = call.params.get("pause_collection")
    until = date_given(given.get("resumes_at")) if isinstance(given, dict) else None
    return _becoming(call, "pause", pause=LedgerPause(resumes_at=until))


def archiving(call: Reading) -> Iterator[Effect]:
    sold: Sold | None = call.find(kinds.PRICE) or call.find(kinds.PRODUCT)
    if sold and "active" in call.params and sold.active != call.flag("active"):
        detail = "archived" if sold.active else "put back on sale"
        yield Effect(kind=EffectKind.CATALOGUE_CHANGE, target=sold.id, detail=detail)
