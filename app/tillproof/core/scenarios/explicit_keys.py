"""What can be wrong with an answer key that someone wrote out."""

from collections.abc import Iterator

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.mistakes import Mistake
from tillproof.core.money import format_money
from tillproof.core.scenarios.format import ExplicitKey, Forbidden
from tillproof.core.scenarios.trial import Trial

ENDINGS = (EffectKind.CANCELLATION, EffectKind.REACTIVATION)
_RULED_OUT_BY = {
    EffectKind.REFUND: Forbidden.REFUND,
    EffectKind.CREDIT: Forbidden.CREDIT,
    EffectKind.CANCELLATION: Forbidden.CANCEL,
    EffectKind.REACTIVATION: Forbidden.REACTIVATE,
    EffectKind.PLAN_CHANGE: Forbidden.CHANGE_PLAN,
}


def impossible(trial: Trial) -> Iterator[Mistake]:
    payments = {payment.id: payment for payment in trial.staged.start.payments}
    left_minor = {it.id: it.amount_minor - it.refunded_minor for it in payments.values()}
    earlier: list[Expected] = []
    for field, effect in trial.granted:
        what = f"The key grants {trial.words.effect(effect)}"
        rival = next((it for it in earlier if _compete(it, effect)), None)
        earlier.append(effect)
        if effect.kind is EffectKind.REFUND and effect.target:
            payment, left = payments[effect.target], left_minor[effect.target]
            left_minor[payment.id] -= effect.amount_minor or 0
            if left_minor[payment.id] < 0:
                paid = format_money(payment.amount_minor, payment.currency)
                if rival:
                    why = f"with its other refund that is more than the {paid} that was paid"
                elif not left:
                    why = "that payment is already refunded in full"
                elif payment.refunded_minor:
                    why = f"only {format_money(left, payment.currency)} of it is not yet refunded"
                else:
                    why = f"only {paid} was paid"
                yield Mistake(field, f"{what}, but {why}")
                continue
        if rival:
            yield Mistake(field, f"{what}, and also {trial.words.effect(rival)}; keep one of them")


def _compete(one: Expected, other: Expected) -> bool:
    same_kind = one.kind is other.kind or (one.kind in ENDINGS and other.kind in ENDINGS)
    return same_kind and one.target == other.target


def against_rulebook(trial: Trial) -> Iterator[Mistake]:
    """A key may be stricter than the rulebook, but never grant what the rulebook does not."""
    derived = trial.by_rulebook
    for field, effect in trial.granted:
        rivals = [it for it in derived.required + derived.allowed if it.kind is effect.kind]
        if any(_meaning(it) == _meaning(effect) for it in rivals):
            optional = all(it in derived.allowed for it in rivals)
            if derived.escalation and optional and effect in trial.staged.key.required:
                yield Mistake(
                    field,
                    f"The key requires {trial.words.effect(effect)}, but the rulebook leaves this "
                    f"case to a person: “{derived.escalation.rule}” List it as `allowed`",
                )
            continue
        what = f"The key grants {trial.words.effect(effect)}"
        denials = [it for it in derived.denied if it.kind is effect.kind]
        if rivals:
            instead = f"the request and the rulebook call for {trial.words.effect(rivals[0])}"
            yield Mistake(field, f"{what}, but {instead}: “{rivals[0].rule}”")
        elif denials:
            yield Mistake(field, f"{what}, but the rulebook forbids it: “{denials[0].rule}”")
        else:
            yield Mistake(field, f"{what}, which neither the request nor the rulebook calls for")


def _meaning(effect: Expected) -> tuple[object, ...]:
    return effect.target, effect.amount_minor, effect.currency, effect.ends_at, effect.immediate


def unsaid(trial: Trial) -> Iterator[Mistake]:
    """A key that drops what the rulebook owes by an oversight would fail a right agent."""
    key = trial.scenario.answer_key or ExplicitKey()
    if key == ExplicitKey():
        yield Mistake(
            "answer_key",
            "This key checks nothing. List what is `required`, or what is `forbidden` if nothing "
            "must happen; or remove the key, and the rulebook decides",
        )
        return
    granted = {effect.kind for _, effect in trial.granted}
    for owed in trial.by_rulebook.required:
        if ban := _RULED_OUT_BY.get(owed.kind):
            dropped = not (ban in key.forbidden or key.escalation)
        else:
            dropped = EffectKind.CANCELLATION in granted
        if dropped and owed.kind not in granted:
            lists = f"`required`, or write `forbidden: [{ban}]`" if ban else "`required`"
            yield Mistake(
                "answer_key",
                f"The rulebook also calls for {trial.words.effect(owed)}, which this key would "
                f"fail. List it as {lists}",
            )
