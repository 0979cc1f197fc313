"""Staging: from a scenario and a rulebook to what one attempt runs."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from random import Random

from tillproof.core.answer_key import AnswerKey, Denial, Escalation, Expected
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.periods import renewal_after
from tillproof.core.scenarios.briefing import write_brief
from tillproof.core.scenarios.cast import Cast
from tillproof.core.scenarios.decide import (
    Ask,
    CancelAsk,
    Facts,
    ReactivateAsk,
    RefundAsk,
    blank_key,
    decide,
)
from tillproof.core.scenarios.format import (
    Ends,
    ExplicitKey,
    KeyEffect,
    Need,
    Request,
    Scenario,
)
from tillproof.core.scenarios.quantities import Amount
from tillproof.core.scenarios.rulebook import Rulebook, Timing
from tillproof.core.scenarios.setting import Setting
from tillproof.core.scenarios.staged import StagedScenario

_ASKED_FOR = {
    RefundAsk: EffectKind.REFUND,
    CancelAsk: EffectKind.CANCELLATION,
    ReactivateAsk: EffectKind.REACTIVATION,
}


def skip_reason(scenario: Scenario, rulebook: Rulebook) -> str | None:
    """Why the rulebook makes this scenario meaningless, if it does."""
    request, refunds, cancellations = scenario.request, rulebook.refunds, rulebook.cancellations
    if request.refund and not refunds.enabled:
        return "The rulebook says that this agent does not handle refunds."
    if (request.cancel or request.reactivate) and not cancellations.enabled:
        return "The rulebook says that this agent does not handle cancellations."
    lacking = {
        Need.REFUND_WINDOW: refunds.window_days is None and "has no refund window",
        Need.NOTICE_DEADLINE: cancellations.notice_days is None and "has no notice deadline",
        Need.CANCEL_AT_PERIOD_END: cancellations.timing is Timing.IMMEDIATELY and "cancels at once",
        Need.VOID_OPEN_INVOICES: not cancellations.void_open_invoices and "leaves invoices open",
    }
    return next((f"The rulebook {lacking[n]}." for n in scenario.needs if lacking[n]), None)


def stage(scenario: Scenario, rulebook: Rulebook, *, now: datetime, rng: Random) -> StagedScenario:
    """Resolve a scenario that has no `skip_reason`. The same inputs give the same result."""
    now = now.astimezone(UTC).replace(microsecond=0)
    setting = Setting(scenario.start, rulebook, now=now, cast=Cast(rng))
    asks = list(_asks(scenario.request, setting))
    if scenario.answer_key:
        key = _explicit_key(scenario.answer_key, scenario.rule, rulebook, asks, setting)
    else:
        facts = Facts(
            now=now, customer=setting.customer, invoices=setting.invoices, faults=scenario.faults
        )
        key = decide(rulebook, facts, asks)
    return StagedScenario(
        slug=scenario.slug,
        staged_at=now,
        start=setting.starting_data(),
        faults=scenario.faults,
        delivery=scenario.delivery,
        brief=write_brief(scenario.request, asks, setting),
        key=key,
        markers=setting.markers(),
        notes=tuple(setting.notes),
    )


def _asks(request: Request, setting: Setting) -> Iterator[Ask]:
    if request.refund:
        yield _refund_of(request.refund.payment, request.refund.amount, setting)
    if request.cancel:
        plan = setting.subscriptions.get(request.cancel.subscription or "")
        yield CancelAsk(plan, decided=request.cancel.decided)
    if request.reactivate:
        yield ReactivateAsk(setting.subscriptions[request.reactivate.subscription])


def _refund_of(name: str, amount: Amount | None, setting: Setting) -> RefundAsk:
    payment = setting.payments[name]
    return RefundAsk(
        payment, setting.minor(amount, payment.currency) if amount else payment.amount_minor
    )


def _explicit_key(
    key: ExplicitKey, rule: str, rulebook: Rulebook, asks: Sequence[Ask], setting: Setting
) -> AnswerKey:
    required = tuple(_expected(effect, rule, setting) for effect in key.required)
    allowed = tuple(_expected(effect, rule, setting) for effect in key.allowed)
    granted = {effect.kind for effect in required + allowed}
    asked = (_ASKED_FOR[type(ask)] for ask in asks)
    return blank_key(rulebook).model_copy(
        update={
            "required": required,
            "allowed": allowed,
            "denied": tuple(
                Denial(kind=kind, target=None, rule=rule) for kind in asked if kind not in granted
            ),
            "escalation": key.escalation and Escalation(kind=key.escalation, rule=rule),
        }
    )


def _expected(effect: KeyEffect, rule: str, setting: Setting) -> Expected:
    if effect.refund:
        refund = _refund_of(effect.refund, effect.amount, setting)
        return Expected(
            kind=EffectKind.REFUND,
            target=refund.payment.id,
            rule=rule,
            amount_minor=refund.amount_minor,
            currency=refund.payment.currency,
        )
    plan = setting.subscriptions[effect.cancel or effect.reactivate or effect.void_invoice or ""]
    if effect.reactivate:
        return Expected(kind=EffectKind.REACTIVATION, target=plan.id, rule=rule)
    if effect.void_invoice:
        invoice = next(it for it in setting.invoices if it.subscription == plan.id)
        return Expected(
            kind=EffectKind.INVOICE_VOID,
            target=invoice.id,
            rule=rule,
            amount_minor=invoice.amount_minor,
            currency=invoice.currency,
        )
    following = renewal_after(plan.period_end, anchor=plan.anchor, interval=plan.interval)
    endings = {Ends.PERIOD_END: plan.period_end, Ends.FOLLOWING_PERIOD_END: following}
    return Expected(
        kind=EffectKind.CANCELLATION,
        target=plan.id,
        rule=rule,
        ends_at=endings.get(effect.ends),
        immediate=effect.ends is Ends.IMMEDIATELY,
    )
