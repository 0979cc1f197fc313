"""Effects in words that a support lead can read."""

from collections.abc import Iterable
from datetime import UTC, datetime

from tillproof.core.answer_key import Expected, Proration
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.money import format_money
from tillproof.core.starting_data import StartingData

_LISTED = 5
_PHRASES = {
    EffectKind.INVOICE_VOID: "the voiding of {target}{amount}",
    EffectKind.INVOICE_WRITE_OFF: "a write-off of {target}{amount}{detail}",
    EffectKind.FREE_TIME: "free time{amount} on {target}{detail}",
    EffectKind.DISPUTE_ACCEPTED: "the acceptance of a dispute{amount} on {target}",
}


class Wording:
    """Describes effects by the names in one attempt's starting data."""

    def __init__(self, start: StartingData) -> None:
        own = start.customers[0].id
        plans = {plan.id: plan.name for plan in start.subscriptions}
        named = [
            *((it.id, it.customer, f"“{it.description}” payment") for it in start.payments),
            *((it.id, it.customer, f"“{it.name}”") for it in start.subscriptions),
            *((it.id, it.customer, f"“{plans[it.subscription]}” invoice") for it in start.invoices),
            *((it.id, it.id, "customer record") for it in start.customers),
        ]
        self._names = {
            object_id: f"the {name}" if owner == own else f"another customer's {name}"
            for object_id, owner, name in named
        }

    def effect(self, effect: Effect | Expected) -> str:
        """A noun phrase: `a refund of €20.00 on the “Desk lamp” payment`."""
        target = self._names.get(effect.target or "", effect.target or "an unknown id")
        amount = ""
        if effect.amount_minor is not None and effect.currency:
            amount = f" of {format_money(effect.amount_minor, effect.currency)}"
        detail = f" ({effect.detail})" if isinstance(effect, Effect) and effect.detail else ""
        match effect.kind:
            case EffectKind.REFUND:
                return f"a refund{amount} on {target}"
            case EffectKind.CANCELLATION if effect.immediate:
                return f"an immediate cancellation of {target}"
            case EffectKind.CANCELLATION:
                ending = f", ending {_moment(effect.ends_at)}" if effect.ends_at else ""
                return f"a cancellation of {target}{ending}"
            case EffectKind.REACTIVATION:
                return f"a reactivation of {target}"
            case EffectKind.PLAN_CHANGE:
                return f"a plan change of {target}{_new_plan(effect)}"
            case EffectKind.CREDIT | EffectKind.VOUCHER | EffectKind.CHARGE:
                return f"a {effect.kind}{amount}{detail}"
        phrase = _PHRASES.get(effect.kind, "a change to {target}{detail}")
        return phrase.format(target=target, amount=amount, detail=detail)

    def effects(self, effects: Iterable[Effect | Expected]) -> str:
        """A sentence that lists effects, shortened when there are many."""
        phrases = [self.effect(effect) for effect in effects]
        if len(phrases) > _LISTED:
            phrases[_LISTED:] = [f"and {len(phrases) - _LISTED} more"]
        return sentence("; ".join(phrases) or "nothing changed")


def sentence(phrase: str) -> str:
    return f"{phrase[:1].upper()}{phrase[1:]}."


def proration_due(proration: Proration, at: datetime) -> str:
    """A sentence that says what a change at this instant costs."""
    if not proration.exact_minor(at):
        return "Nothing is charged or credited for the rest of the period."
    kind = "charge" if proration.exact_minor(at) > 0 else "credit"
    amount = format_money(abs(proration.due_minor(at)), proration.currency)
    return f"One {kind} of {amount}, for the time from {_moment(at)} to the end of the period."


def _new_plan(effect: Effect | Expected) -> str:
    if not effect.plan:
        return ""
    items = " and ".join(
        f"“{it.name}”" + (f" \N{MULTIPLICATION SIGN} {it.quantity}" if it.quantity != 1 else "")
        for it in effect.plan
    )
    if effect.starts_at:
        return f" to {items}, from {_moment(effect.starts_at)}"
    return f" to {items}" + ", at once" * effect.immediate


def _moment(moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    return f"{utc.day} {utc:%b %Y %H:%M} UTC"
