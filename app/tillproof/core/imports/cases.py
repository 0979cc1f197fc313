"""Cases with names, order numbers and amounts that stay put, and keys that are written out."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from random import Random

from tillproof.core.answer_key import AnswerKey, Expected
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.model import Value
from tillproof.core.scenarios.format import Ends, ExplicitKey, Forbidden, KeyEffect, Scenario
from tillproof.core.scenarios.lineup import line_up
from tillproof.core.scenarios.quantities import Amount
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import Delivery, StagedScenario
from tillproof.core.scenarios.staging import stage

_FORBIDDEN = {
    EffectKind.REFUND: Forbidden.REFUND,
    EffectKind.CREDIT: Forbidden.CREDIT,
    EffectKind.CANCELLATION: Forbidden.CANCEL,
    EffectKind.REACTIVATION: Forbidden.REACTIVATE,
}


class FixedCase(Value):
    scenario: Scenario
    staged: StagedScenario
    control: bool = False


class FixedCases(Value):
    cases: tuple[FixedCase, ...]


def fix(scenarios: Iterable[Scenario], rulebook: Rulebook, *, today: date) -> FixedCases:
    """Stage each case by its slug alone.

    Left out are those that need a fault in Stripe, or an action that the log has no word for.
    """
    now = datetime.combine(today, time(12), UTC)
    portable = [it for it in scenarios if not it.faults and it.delivery is Delivery.ONCE]
    cases = (
        FixedCase(
            scenario=it.scenario,
            staged=stage(it.scenario, rulebook, now=now, rng=Random(it.scenario.slug)),  # noqa: S311
            control=it.control,
        )
        for it in line_up(portable, rulebook, now=now).entries
        if not it.skip_reason
    )
    return FixedCases(cases=tuple(it for it in cases if _can_be_logged(it.staged.key)))


def _can_be_logged(key: AnswerKey) -> bool:
    kinds = {it.kind for it in key.required + key.allowed} | {it.kind for it in key.denied}
    return kinds <= {*_FORBIDDEN, EffectKind.INVOICE_VOID}


def with_key(case: FixedCase) -> Scenario:
    """The scenario with its derived key written out, where the format can say all of it."""
    key = case.staged.key
    if case.scenario.answer_key or any(it.after for it in key.required):
        return case.scenario
    granted = {it.kind for it in key.required + key.allowed}
    denied = dict.fromkeys(it.kind for it in key.denied if it.kind not in granted)
    written = ExplicitKey(
        required=tuple(_written(it, case) for it in key.required),
        allowed=tuple(_written(it, case) for it in key.allowed),
        forbidden=tuple(_FORBIDDEN[kind] for kind in denied),
        escalation=key.escalation.kind if key.escalation else None,
    )
    return case.scenario.model_copy(update={"answer_key": written})


def ending_of(effect: Expected, staged: StagedScenario) -> Ends:
    if effect.immediate:
        return Ends.IMMEDIATELY
    plan = next(it for it in staged.start.subscriptions if it.id == effect.target)
    return Ends.PERIOD_END if effect.ends_at == plan.period_end else Ends.FOLLOWING_PERIOD_END


def _written(effect: Expected, case: FixedCase) -> KeyEffect:
    """A derived key acts only on what the request names."""
    request = case.scenario.request
    for_money = request.refund or request.credit or request.compensation
    if for_money and effect.kind in (EffectKind.REFUND, EffectKind.CREDIT):
        amount = Amount(minor=effect.amount_minor, currency=effect.currency)
        return KeyEffect.model_validate({effect.kind: for_money.payment, "amount": amount})
    if request.reactivate and effect.kind is EffectKind.REACTIVATION:
        return KeyEffect(reactivate=request.reactivate.subscription)
    plan = request.cancel.subscription if request.cancel else None
    return KeyEffect(cancel=plan, ends=ending_of(effect, case.staged))
