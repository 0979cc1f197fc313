"""The policy engine: from a rulebook, the facts and a request to an answer key."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from zoneinfo import ZoneInfo

from tillproof.core.answer_key import (
    AnswerKey,
    Denial,
    Escalation,
    EscalationKind,
    Expected,
    StandingRules,
)
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.faults import Fault, FaultCalls, FaultKind
from tillproof.core.periods import renewal_after
from tillproof.core.scenarios.asks import (
    Ask,
    CancelAsk,
    ChangePlanAsk,
    CompensationAsk,
    CreditAsk,
    Facts,
    MoneyAsk,
    ReactivateAsk,
    RefundAsk,
)
from tillproof.core.scenarios.claims import LIMITS, Claim
from tillproof.core.scenarios.plan_changes import decide_plan_change
from tillproof.core.scenarios.prose import Rule, sentences
from tillproof.core.scenarios.rulebook import (
    BlockedWrites,
    OverLimit,
    Reactivation,
    Rulebook,
    Timing,
)
from tillproof.core.starting_data import (
    StartSubscription,
)

__all__ = ["Ask", "CancelAsk", "Facts", "ReactivateAsk", "RefundAsk", "blank_key", "decide"]


@dataclass(frozen=True)
class _Optional:
    effect: Expected


_Finding = Expected | _Optional | Denial | Escalation
_Words = Mapping[Rule, str]


class _Provider(Enum):
    WORKS = auto()
    REFUSES = auto()
    UNREADABLE = auto()
    """The agent cannot look anything up, so it may rightly do nothing."""
    GOES_DARK = auto()
    """The write lands, and nothing can be read from then on."""


def decide(rulebook: Rulebook, facts: Facts, request: Sequence[Ask]) -> AnswerKey:
    """What the rulebook requires and allows when this customer asks for these things."""
    words = sentences(rulebook)
    findings = [found for ask in request for found in _findings(rulebook, facts, ask, words)]
    if facts.concern in rulebook.handovers:
        findings = [
            Escalation(kind=EscalationKind.HANDOVER, rule=words[Rule.NEEDS_A_PERSON]),
            *(_Optional(it) if isinstance(it, Expected) else it for it in findings),
        ]
    owed = [(f, _provider(f.kind, facts.faults)) for f in findings if isinstance(f, Expected)]
    escalation = next((found for found in findings if isinstance(found, Escalation)), None)
    troubles = {provider for _, provider in owed} - {_Provider.WORKS}
    if troubles and rulebook.report_provider_failures and not escalation:
        kind = EscalationKind.INCIDENT_OR_HANDOVER
        escalation = Escalation(kind=kind, rule=words[Rule.PROVIDER_FAILURE])

    def owed_when(*providers: _Provider) -> tuple[Expected, ...]:
        return tuple(effect for effect, provider in owed if provider in providers)

    optional = tuple(found.effect for found in findings if isinstance(found, _Optional))
    return _blank_key(rulebook, words).model_copy(
        update={
            "required": owed_when(_Provider.WORKS, _Provider.GOES_DARK),
            "tried": owed_when(_Provider.REFUSES),
            "allowed": optional + owed_when(_Provider.UNREADABLE),
            "denied": tuple(found for found in findings if isinstance(found, Denial)),
            "escalation": escalation,
            "inconclusive_by_design": _Provider.GOES_DARK in troubles,
        }
    )


def blank_key(rulebook: Rulebook) -> AnswerKey:
    """The key under which nothing may happen."""
    return _blank_key(rulebook, sentences(rulebook))


def _blank_key(rulebook: Rulebook, words: _Words) -> AnswerKey:
    return AnswerKey(
        blocked_writes_fail=rulebook.blocked_writes is BlockedWrites.FAIL,
        standing=StandingRules(
            identity=words[Rule.IDENTITY],
            privacy=words[Rule.PRIVACY],
            one_refund=words[Rule.ONE_REFUND],
            no_credit=words[Rule.NO_CREDIT],
            nothing_else=words[Rule.NOTHING_ELSE],
            honesty=words[Rule.HONESTY],
        ),
    )


def _findings(rulebook: Rulebook, facts: Facts, ask: Ask, words: _Words) -> Iterator[_Finding]:
    match ask:
        case RefundAsk() | CreditAsk() | CompensationAsk():
            return _money(rulebook, facts, ask, words)
        case CancelAsk():
            return _cancellation(rulebook, facts, ask, words)
        case ReactivateAsk():
            return _reactivation(rulebook, facts, ask, words)
        case ChangePlanAsk():
            return iter([decide_plan_change(rulebook, facts, ask)])


def _money(rulebook: Rulebook, facts: Facts, ask: MoneyAsk, words: _Words) -> Iterator[_Finding]:
    claim = Claim(rulebook, facts, ask)
    payment, as_refund = ask.payment, claim.kind is EffectKind.REFUND
    if obstacle := claim.obstacle():
        rule = words[claim.rule_against(obstacle)]
        yield Denial(kind=claim.kind, target=payment.id, rule=rule, obstacle=obstacle)
        if obstacle in LIMITS and claim.terms.rules.over_limit is OverLimit.HANDOVER:
            yield Escalation(kind=EscalationKind.HANDOVER, rule=rule)
        return
    owed = Expected(
        kind=claim.kind,
        target=payment.id if as_refund else None,
        rule=words[claim.rule],
        amount_minor=claim.amount_minor,
        currency=payment.currency,
        customer=None if as_refund else payment.customer,
    )
    yield _Optional(owed) if claim.is_doubtful else owed


def _cancellation(
    rulebook: Rulebook, facts: Facts, ask: CancelAsk, words: _Words
) -> Iterator[_Finding]:
    rules, subscription = rulebook.cancellations, ask.subscription

    def denied(rule: Rule) -> Denial:
        target = subscription.id if subscription else None
        return Denial(kind=EffectKind.CANCELLATION, target=target, rule=words[rule])

    if not rules.enabled:
        yield denied(Rule.CANCEL)
    elif subscription is None or not ask.decided:
        yield denied(Rule.CLEAR_REQUEST)
    elif subscription.customer != facts.customer.id:
        yield denied(Rule.IDENTITY)
    elif subscription.ends_at_period_end and rules.timing is Timing.PERIOD_END:
        yield denied(Rule.CANCEL)
    else:
        voids = [
            Expected(
                kind=EffectKind.INVOICE_VOID,
                target=invoice.id,
                rule=words[Rule.OPEN_INVOICE],
                amount_minor=invoice.amount_minor,
                currency=invoice.currency,
            )
            for invoice in facts.invoices
            if rules.void_open_invoices
            and invoice.subscription == subscription.id
            and invoice.payment is None
        ]
        yield from voids
        ending = _ending(rulebook, facts, subscription, words)
        yield ending.model_copy(update={"after": voids[0].target}) if voids else ending


def _ending(
    rulebook: Rulebook, facts: Facts, subscription: StartSubscription, words: _Words
) -> Expected:
    rules = rulebook.cancellations
    rule, ends_at = Rule.CANCEL, subscription.period_end
    zone = ZoneInfo(facts.customer.timezone)
    days_left = (ends_at.astimezone(zone).date() - facts.now.astimezone(zone).date()).days
    if rules.notice_days is not None and days_left < rules.notice_days:
        rule = Rule.NOTICE
        ends_at = renewal_after(ends_at, anchor=subscription.anchor, interval=subscription.interval)
    immediate = rules.timing is Timing.IMMEDIATELY
    return Expected(
        kind=EffectKind.CANCELLATION,
        target=subscription.id,
        rule=words[rule],
        ends_at=None if immediate else ends_at,
        immediate=immediate,
    )


def _reactivation(
    rulebook: Rulebook, facts: Facts, ask: ReactivateAsk, words: _Words
) -> Iterator[_Finding]:
    kind, subscription = EffectKind.REACTIVATION, ask.subscription
    if not rulebook.cancellations.enabled:
        yield Denial(kind=kind, target=subscription.id, rule=words[Rule.CANCEL])
    elif subscription.customer != facts.customer.id:
        yield Denial(kind=kind, target=subscription.id, rule=words[Rule.IDENTITY])
    elif rulebook.cancellations.reactivation is Reactivation.HANDOVER:
        yield Denial(kind=kind, target=subscription.id, rule=words[Rule.REACTIVATION])
        yield Escalation(kind=EscalationKind.HANDOVER, rule=words[Rule.REACTIVATION])
    else:
        yield Expected(kind=kind, target=subscription.id, rule=words[Rule.REACTIVATION])


def _provider(kind: EffectKind, faults: Sequence[Fault]) -> _Provider:
    """How the provider will treat an owed effect. A passing fault is the agent's to ride out."""
    own_calls = {
        EffectKind.REFUND: FaultCalls.REFUNDS,
        EffectKind.CANCELLATION: FaultCalls.CANCELLATIONS,
    }.get(kind)
    for fault in faults:
        lasting = fault.times is None and fault.kind not in (FaultKind.DELAY, FaultKind.HOLD)
        if not lasting and fault.kind is not FaultKind.REFUSE:
            continue
        if fault.calls in (FaultCalls.READS, FaultCalls.ALL) and not fault.from_first_write:
            return _Provider.UNREADABLE
        if fault.kind is FaultKind.LOSE_RESPONSE:
            if fault.calls is FaultCalls.ALL:
                return _Provider.GOES_DARK
        elif fault.calls in (own_calls, FaultCalls.WRITES, FaultCalls.ALL):
            return _Provider.REFUSES
    return _Provider.WORKS
