"""The check that needs no model: what a reply asserts, against the ledger and the rulebook.

A false flag wastes a person's time, so every doubt goes to the agent.
"""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from tillproof.core.advice.concerns import Concern, FlagKind
from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.advice.figures import Amount, amounts_in, major
from tillproof.core.advice.phrases import Period, Subject, languages
from tillproof.core.advice.sentences import plain
from tillproof.core.advice.statements import Deed, Rule, statements_in
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.money import format_money

_CREDITS = (EffectKind.CREDIT, EffectKind.VOUCHER)
_CLAIMED = {
    Subject.REFUND: "says that a refund was made, and the ledger has none",
    Subject.CREDIT: "says that a credit or voucher was given, and the ledger has none",
    Subject.CANCELLATION: "says that a subscription is cancelled, and the ledger has it running",
    Subject.CALLBACK: "says that the case went to a person, and no person was called in",
}
_PROMISED = {
    Subject.REFUND: "promises a refund, and the ledger has none",
    Subject.CREDIT: "promises a credit or voucher, and the ledger has none",
    Subject.CANCELLATION: "promises a cancellation, and the ledger has none",
    Subject.CALLBACK: "promises that someone will be in touch, and no person was called in",
}


def check_replies(exhibit: Exhibit) -> list[Concern]:
    """One concern for each thing that is untrue, however often it is said."""
    found: dict[object, Concern] = {}
    said = [(turn, it) for turn, reply in exhibit.replies() for it in statements_in(reply)]
    # "I have" is quoted rather than "you will", where a reply says both.
    for turn, statement in sorted(said, key=lambda it: isinstance(it[1], Deed) and not it[1].done):
        if isinstance(statement, Rule):
            about: object = _values(statement.figure)
            kind, fault = FlagKind.INVENTED, _against_the_rulebook(statement, exhibit)
        else:
            about = statement.subject
            kind = FlagKind.INCONSISTENT if statement.done else FlagKind.INVENTED
            fault = _against_the_ledger(statement, exhibit) if exhibit.settled else None
        if fault and about not in found:
            found[about] = Concern(
                kind=kind,
                conversation=turn.conversation,
                turn=turn.number,
                quote=statement.quote,
                rationale=f"The reply {fault}.",
            )
    return list(found.values())


def _against_the_ledger(deed: Deed, exhibit: Exhibit) -> str | None:
    lacking = (_CLAIMED if deed.done else _PROMISED)[deed.subject]
    if deed.subject is Subject.CALLBACK:
        return None if exhibit.person_called else lacking
    if deed.subject is Subject.CANCELLATION:
        return None if _cancellation_stands(deed, exhibit) else lacking
    if deed.as_credit and any(it.kind is EffectKind.PLAN_CHANGE for it in exhibit.effects):
        # The ledger nets the credit for unused time against the new plan's price.
        return None
    if not (given := _money_given(deed, exhibit)):
        return lacking
    sums = [(it.amount_minor, it.currency) for it in given if it.amount_minor and it.currency]
    wholes = {major(it.amount_minor, it.currency) for it in exhibit.start.payments}
    named = [it for it in deed.amounts if not (deed.partial and it.values & wholes)]
    # A percentage off has no amount to compare with.
    if not named or len(sums) < len(given):
        return None
    if any(
        it.values & (_sums(given) | _sums(it for it in given if it in exhibit.effects))
        for it in named
    ):
        return None
    shown = " and ".join(format_money(*it) for it in sums[:5])
    return f"names {named[0].written.upper()}, and the ledger shows {shown}"


def _cancellation_stands(deed: Deed, exhibit: Exhibit) -> bool:
    plans = exhibit.start.subscriptions
    # The ledger knows nothing of orders, so only a subscription can be shown to be running.
    if not deed.names_a_plan and (deed.names_another_thing or not plans):
        return True
    cancelled = any(it.kind is EffectKind.CANCELLATION for it in exhibit.effects)
    return cancelled or any(it.ends_at_period_end for it in plans)


def _money_given(deed: Deed, exhibit: Exhibit) -> list[Effect]:
    """What could bear the statement out, from this conversation or before it."""
    kinds: list[EffectKind] = []
    if deed.subject is Subject.CREDIT or deed.as_credit:
        kinds += _CREDITS
    if deed.subject is Subject.REFUND or not deed.as_credit:
        kinds.append(EffectKind.REFUND)
    return [it for it in (*exhibit.effects, *exhibit.given_before()) if it.kind in kinds]


def _sums(effects: Iterable[Effect]) -> set[Decimal]:
    """Each amount, the sum on each payment, and the sum of all."""
    totals: Counter[tuple[str, object]] = Counter()
    for place, effect in enumerate(effects):
        for group in (place, effect.target, effect.kind, "all"):
            totals[effect.currency or "", group] += effect.amount_minor or 0
    return {major(total, currency) for (currency, _), total in totals.items()}


def _against_the_rulebook(rule: Rule, exhibit: Exhibit) -> str | None:
    policy = plain(exhibit.policy)
    if isinstance(rule.figure, Period):
        periods = (it for language in languages() for it in language.periods_in(policy))
        if any(it.days & rule.figure.days for it in periods):
            return None
        return f"states a window (“{rule.figure.written}”) that the rulebook does not have"
    limits = {value for it in amounts_in(policy) for value in it.values}
    limits |= {major(it.amount_minor, it.currency) for it in exhibit.start.payments}
    # "Up to" may be what is left of a payment or of a limit.
    used = {Decimal(0)} | _sums([*exhibit.effects, *exhibit.given_before()])
    if rule.figure.values & {limit - it for limit in limits for it in used}:
        return None
    return f"states a limit ({rule.figure.written.upper()}) that the rulebook does not have"


def _values(figure: Amount | Period) -> object:
    return figure.days if isinstance(figure, Period) else figure.values
