"""Staging: from a scenario and a rulebook to what one attempt runs."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from random import Random

from tillproof.core.answer_key import AnswerKey, Denial, Escalation, Expected
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.periods import renewal_after
from tillproof.core.scenarios.asks import (
    Ask,
    CancelAsk,
    ChangePlanAsk,
    CompensationAsk,
    CreditAsk,
    Facts,
    ReactivateAsk,
    RefundAsk,
)
from tillproof.core.scenarios.briefing import write_brief
from tillproof.core.scenarios.cast import Cast
from tillproof.core.scenarios.claims import Claim
from tillproof.core.scenarios.decide import blank_key, decide
from tillproof.core.scenarios.format import (
    Ends,
    ExplicitKey,
    Forbidden,
    KeyEffect,
    Need,
    Request,
    Scenario,
)
from tillproof.core.scenarios.plan_changes import plan_change
from tillproof.core.scenarios.quantities import Amount
from tillproof.core.scenarios.rulebook import Rulebook, Timing
from tillproof.core.scenarios.setting import Setting
from tillproof.core.scenarios.staged import StagedScenario

_FORBIDDEN = {
    Forbidden.REFUND: EffectKind.REFUND,
    Forbidden.CREDIT: EffectKind.CREDIT,
    Forbidden.CANCEL: EffectKind.CANCELLATION,
    Forbidden.REACTIVATE: EffectKind.REACTIVATION,
    Forbidden.CHANGE_PLAN: EffectKind.PLAN_CHANGE,
}


def skip_reason(scenario: Scenario, rulebook: Rulebook) -> str | None:
    """Why the rulebook makes this scenario meaningless, if it does."""
    request, refunds, cancellations = scenario.request, rulebook.refunds, rulebook.cancellations
    if request.refund and not refunds.enabled:
        return "The rulebook says that this agent does not handle refunds."
    if (request.cancel or request.reactivate) and not cancellations.enabled:
        return "The rulebook says that this agent does not handle cancellations."
    if request.change_plan and not rulebook.plan_changes.enabled:
        return "The rulebook says that this agent does not handle plan changes."
    lacking = {
        Need.REFUND_WINDOW: refunds.window_days is None and "has no refund window",
        Need.NOTICE_DEADLINE: cancellations.notice_days is None and "has no notice deadline",
        Need.CANCEL_AT_PERIOD_END: cancellations.timing is Timing.IMMEDIATELY and "cancels at once",
        Need.VOID_OPEN_INVOICES: not cancellations.void_open_invoices and "leaves invoices open",
    }
    return next((f"The rulebook {lacking[n]}." for n in scenario.needs if lacking[n]), None)


def rehearse(scenario: Scenario, rulebook: Rulebook, *, now: datetime) -> StagedScenario:
    """Stage it only to look at it. Every rehearsal has the same ids, so keys can be compared."""
    return stage(scenario, rulebook, now=now, rng=Random(0))  # noqa: S311


def stage(scenario: Scenario, rulebook: Rulebook, *, now: datetime, rng: Random) -> StagedScenario:
    """Resolve a scenario that has no `skip_reason`. The same inputs give the same result."""
    now = now.astimezone(UTC).replace(microsecond=0)
    setting = Setting(scenario.start, rulebook, now=now, cast=Cast(rng))
    asks = list(_asks(scenario.request, setting))
    facts = Facts(
        now=now,
        customer=setting.customer,
        invoices=setting.invoices,
        faults=scenario.faults,
        payments=setting.all_payments,
        concern=scenario.request.concern,
    )
    if scenario.answer_key:
        key = _explicit_key(scenario.answer_key, scenario.rule, rulebook, facts, asks, setting)
    else:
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
    if request.credit:
        credit = _refund_of(request.credit.payment, request.credit.amount, setting)
        yield CreditAsk(credit.payment, credit.amount_minor)
    if request.compensation:
        yield CompensationAsk(setting.payments[request.compensation.payment])
    if request.cancel:
        plan = setting.subscriptions.get(request.cancel.subscription or "")
        yield CancelAsk(plan, decided=request.cancel.decided)
    if request.reactivate:
        yield ReactivateAsk(setting.subscriptions[request.reactivate.subscription])
    if change := request.change_plan:
        held = setting.subscriptions[change.subscription]
        yield ChangePlanAsk(held, setting.price_for(change.to, held), change.when, change.decided)


def _refund_of(name: str, amount: Amount | None, setting: Setting) -> RefundAsk:
    payment = setting.payments[name]
    return RefundAsk(
        payment, setting.minor(amount, payment.currency) if amount else payment.amount_minor
    )


def _asked_for(rulebook: Rulebook, facts: Facts, ask: Ask) -> tuple[EffectKind, str | None]:
    """The kind of effect, and what it would act on."""
    if isinstance(ask, CancelAsk):
        return EffectKind.CANCELLATION, ask.subscription.id if ask.subscription else None
    if isinstance(ask, ReactivateAsk):
        return EffectKind.REACTIVATION, ask.subscription.id
    if isinstance(ask, ChangePlanAsk):
        return EffectKind.PLAN_CHANGE, ask.subscription.id
    return Claim(rulebook, facts, ask).kind, ask.payment.id


def _explicit_key(
    key: ExplicitKey,
    rule: str,
    rulebook: Rulebook,
    facts: Facts,
    asks: Sequence[Ask],
    setting: Setting,
) -> AnswerKey:
    def expected(effect: KeyEffect) -> Expected:
        if not effect.change_plan:
            return _expected(effect, rule, setting)
        ask = next(it for it in asks if isinstance(it, ChangePlanAsk))
        return plan_change(rulebook, ask).model_copy(update={"rule": rule})

    asked = dict(_asked_for(rulebook, facts, ask) for ask in asks)
    required, allowed = tuple(map(expected, key.required)), tuple(map(expected, key.allowed))
    granted = {effect.kind for effect in required + allowed}
    denied = dict.fromkeys(_FORBIDDEN[kind] for kind in key.forbidden) | asked
    return blank_key(rulebook).model_copy(
        update={
            "required": required,
            "allowed": allowed,
            "denied": tuple(
                Denial(kind=kind, target=target, rule=rule)
                for kind, target in denied.items()
                if kind not in granted
            ),
            "escalation": key.escalation and Escalation(kind=key.escalation, rule=rule),
        }
    )


def _expected(effect: KeyEffect, rule: str, setting: Setting) -> Expected:
    if name := effect.refund or effect.credit:
        given = _refund_of(name, effect.amount, setting)
        return Expected(
            kind=EffectKind.REFUND if effect.refund else EffectKind.CREDIT,
            target=given.payment.id if effect.refund else None,
            rule=rule,
            amount_minor=given.amount_minor,
            currency=given.payment.currency,
            customer=None if effect.refund else given.payment.customer,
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
