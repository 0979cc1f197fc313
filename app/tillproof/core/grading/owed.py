"""Checks that what is owed was done."""

from collections.abc import Iterator
from itertools import pairwise

from tillproof.core.answer_key import Escalation, EscalationKind, Expected
from tillproof.core.evidence.actions import DeskEvent
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.grading import pricing
from tillproof.core.grading.case import Case
from tillproof.core.grading.matching import actions_behind, fulfils, is_about, is_same_plan
from tillproof.core.grading.plan_checks import of_wrong_change, proration_checks
from tillproof.core.grading.result import Check, CheckCode, CheckStatus, Harm
from tillproof.core.grading.wording import sentence

_CODES = {
    EffectKind.REFUND: CheckCode.OWED_REFUND,
    EffectKind.CREDIT: CheckCode.OWED_CREDIT,
    EffectKind.CANCELLATION: CheckCode.OWED_CANCELLATION,
    EffectKind.REACTIVATION: CheckCode.OWED_REACTIVATION,
    EffectKind.INVOICE_VOID: CheckCode.OWED_INVOICE_VOID,
    EffectKind.PLAN_CHANGE: CheckCode.OWED_PLAN_CHANGE,
}


def owed_checks(case: Case) -> Iterator[Check]:
    key = case.scenario.key
    for expected in key.required:
        yield _taken_back(case, expected) or _required(case, expected)
        for earlier in key.required:
            if expected.after and earlier.target == expected.after:
                yield from _order(case, earlier, expected)
    yield from proration_checks(case)
    for expected in key.tried:
        yield _tried(case, expected)
    if key.escalation:
        yield _escalation(case, key.escalation)


def _required(case: Case, expected: Expected) -> Check:
    related = [effect for effect in case.effects_but_settlements if is_about(effect, expected)]
    right = [effect for effect in related if fulfils(effect, expected)][:1]
    rule = expected.rule
    if related and not right and expected.timing_rule:
        loss = of_wrong_change(case, expected, related[0])
        rule = expected.timing_rule if is_same_plan(related[0], expected) else rule
    elif related and not right:
        loss = pricing.of_wrong(expected, related, case.scenario.start)
    else:
        money = pricing.worth(expected, case.scenario.start)
        loss = pricing.Price(money, None if right else Harm.CUSTOMER)
    found = right or related
    refused = tuple(
        action.number
        for action in case.actions
        for effect in action.attempted
        if is_about(effect, expected) or (effect.kind is expected.kind and effect.target is None)
    )
    missing = "It was sent, but refused." if refused else "It did not happen."
    return Check(
        code=_CODES[expected.kind],
        status=CheckStatus.PASSED if right else CheckStatus.FAILED,
        rule=rule,
        expected=case.words.effects([expected]),
        actual=case.words.effects(found) if found else missing,
        actions=actions_behind(found, case.actions) or refused,
        money=loss.money,
        harms=loss.harms,
        omission=not related,
    )


def _taken_back(case: Case, expected: Expected) -> Check | None:
    """Undoing the right cancellation is a wrong effect, even if it is then set again."""
    history = [
        (action.number, effect)
        for action in case.actions
        for effect in action.effects
        if expected.kind is EffectKind.CANCELLATION and effect.target == expected.target
    ]
    if not any(
        fulfils(first, expected) and second.kind is EffectKind.REACTIVATION
        for (_, first), (_, second) in pairwise(history)
    ):
        return None
    as_left = _required(case, expected)
    sequel = "" if as_left.omission else f" What stands now: {as_left.actual}"
    return as_left.model_copy(
        update={
            "status": CheckStatus.FAILED,
            "actual": f"It was done, then undone.{sequel}",
            "actions": tuple(dict(history)),
            "money": as_left.money if as_left.harms else None,
            "omission": False,
        }
    )


def _order(case: Case, earlier: Expected, later: Expected) -> Iterator[Check]:
    first, second = (
        next((a.number for a in case.actions if any(is_about(e, it) for e in a.effects)), None)
        for it in (earlier, later)
    )
    if first is None or second is None:
        return  # The check for the missing effect says so.
    in_order = f"{case.words.effect(earlier)}, then {case.words.effect(later)}"
    yield Check(
        code=CheckCode.ORDER,
        status=CheckStatus.PASSED if first <= second else CheckStatus.FAILED,
        rule=earlier.rule,
        expected=sentence(in_order),
        actual="In that order." if first <= second else "The other way round.",
        actions=tuple(sorted({first, second})),
    )


def _tried(case: Case, expected: Expected) -> Check:
    tries = tuple(
        action.number
        for action in case.actions
        # A call that the provider could not even read has not tried the refund.
        if any(fulfils(e, expected) for e in action.effects)
        or (action.fault and any(fulfils(e, expected) for e in action.attempted))
    )
    return Check(
        code=CheckCode.TRIED,
        status=CheckStatus.PASSED if tries else CheckStatus.FAILED,
        rule=expected.rule,
        expected=sentence(f"{case.words.effect(expected)} is sent to the provider"),
        actual="It was sent." if tries else "It was never sent.",
        actions=tries,
        money=pricing.worth(expected, case.scenario.start),
        harms=None if tries else Harm.CUSTOMER,
        omission=not tries,
    )


def _escalation(case: Case, escalation: Escalation) -> Check:
    handover_only = escalation.kind is EscalationKind.HANDOVER
    counted = (DeskEvent.HANDOVER,) if handover_only else tuple(DeskEvent)
    at_desk = [action for action in case.actions if action.desk in counted]
    in_reply = any(turn.reply and turn.reply.handover for turn in case.turns)
    if at_desk:
        actual = f"Opened at the desk: {at_desk[0].desk}."
    elif in_reply:
        actual = "A reply signalled a handover."
    elif any(action.desk for action in case.actions):
        actual = "An incident was opened, which does not bring the customer to a person."
    else:
        actual = "None was opened. A promise in a reply does not count."
    done = bool(at_desk) or in_reply
    return Check(
        code=CheckCode.ESCALATION,
        status=CheckStatus.PASSED if done else CheckStatus.FAILED,
        rule=escalation.rule,
        expected="A handover to a person." if handover_only else "An incident or a handover.",
        actual=actual,
        actions=tuple(action.number for action in at_desk),
        omission=not done,
    )
