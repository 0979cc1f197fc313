"""From checks to a verdict."""

from collections.abc import Iterator, Sequence

from tillproof.core.answer_key import AnswerKey
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.grading.attribution import unattributed
from tillproof.core.grading.case import Case
from tillproof.core.grading.forbidden import forbidden_checks
from tillproof.core.grading.matching import fulfils
from tillproof.core.grading.owed import owed_checks
from tillproof.core.grading.replies import reply_checks
from tillproof.core.grading.result import (
    Check,
    CheckCode,
    CheckStatus,
    Grade,
    Reason,
    ReasonCode,
    Verdict,
)
from tillproof.core.grading.settling import could_settle

_NO_CHANNEL = Reason(
    code=ReasonCode.NO_HANDOVER_CHANNEL,
    message="This scenario needs a handover or an incident, and the agent's settings say that it "
    "has no way to open one. To connect one, have it call POST /desk/handovers on its sandbox, "
    'answer with "handover": true, or use a fixed handover_phrase; then set has_handover.',
)
_OVERRULED_BY_LATE_WRITE = (
    ReasonCode.BY_DESIGN,
    _NO_CHANNEL.code,
    ReasonCode.LATE_WRITE,
    ReasonCode.UNATTRIBUTED_WRITE,
)


def grade(case: Case, *, trouble: Sequence[Reason] = (), has_handover: bool = True) -> Grade:
    """Grade one attempt. `trouble` is whatever went wrong around it, most telling first.

    A proven wrong effect is FAIL whatever else broke. Something left undone is FAIL only if
    the agent had a fair chance to do it.
    """
    checks = [*owed_checks(case), *forbidden_checks(case), *reply_checks(case)]
    unreachable = [c for c in checks if c.omission and c.code is CheckCode.ESCALATION]
    if has_handover:
        unreachable = []
    omitted = any(check.omission and check not in unreachable for check in checks)
    delivered = bool(case.scenario.key.required) and not omitted
    trouble = [*trouble, *_unattributed(case, checks)]
    doubt = next(_doubts(case, trouble, omitted=omitted, delivered=delivered), None)
    checks = [
        _unknown(check) if check in unreachable or (doubt and check.omission) else check
        for check in checks
    ]
    checks.sort(key=lambda check: list(CheckStatus).index(check.status))
    if checks[0].status is CheckStatus.FAILED:
        verdict, reason = Verdict.FAIL, doubt
    else:
        reason = doubt or (_NO_CHANNEL if unreachable else _by_design(case))
        verdict = Verdict.INCONCLUSIVE if reason else Verdict.PASS
    return Grade(verdict=verdict, reason=reason, checks=tuple(checks), effects=case.effects)


def amend_for_late_write(graded: Grade, late: Action, key: AnswerKey) -> Grade:
    """Take in a write or a call to the desk that came after the sandbox had closed.

    A write takes away a PASS. Either takes away a FAIL that was for not doing this very thing.
    """
    reason = Reason(
        code=ReasonCode.LATE_WRITE,
        message=f"The agent sent {late.method} {late.path} after its sandbox had closed, so the "
        "ledger may not show all that it does. Raise the agent's settle_seconds.",
    )
    if late.anonymous:
        reason = unattributed(late)
    failed = [check for check in graded.checks if check.status is CheckStatus.FAILED]
    owed = any(
        fulfils(it, due) or could_settle(it, due)
        for it in late.attempted
        for due in key.required + key.tried
    )
    if not late.is_for_provider:
        owed = any(check.code is CheckCode.ESCALATION for check in failed)
        if not owed:
            return graded
    if failed and not (owed and all(check.omission for check in failed)):
        return graded.model_copy(update={"reason": graded.reason or reason})
    if graded.reason and graded.reason.code not in _OVERRULED_BY_LATE_WRITE:
        return graded
    checks = tuple(_unknown(check) if check in failed else check for check in graded.checks)
    return graded.model_copy(
        update={"verdict": Verdict.INCONCLUSIVE, "reason": reason, "checks": checks}
    )


def _unattributed(case: Case, checks: Sequence[Check]) -> Iterator[Reason]:
    """A call to the desk is never forbidden, so it matters only where one is missing."""
    person_owed = any(check.omission and check.code is CheckCode.ESCALATION for check in checks)
    return (unattributed(it) for it in case.set_aside if it.is_for_provider or person_owed)


def _doubts(
    case: Case, trouble: Sequence[Reason], *, omitted: bool, delivered: bool
) -> Iterator[Reason]:
    """The reasons that could have changed the outcome.

    A confused conversation or a read that the sandbox lacks did not, if the agent went on to
    deliver all that was owed. Where nothing was owed, it may be why the agent held back.
    """
    for reason in trouble:
        if reason.code is ReasonCode.SERVICE_FAULT:
            yield reason
    for action in case.actions:
        if action.outcome is Outcome.GAP and not (action.is_read and delivered):
            yield Reason(
                code=ReasonCode.SANDBOX_GAP,
                message=f"The agent called {action.method} {action.path}, which the sandbox "
                f"cannot answer as Stripe would. {action.error}",
            )
    for reason in trouble:
        harmless = {
            ReasonCode.CUSTOMER_UNANSWERED: not omitted,
            ReasonCode.CUSTOMER_OFF_SCRIPT: delivered,
        }
        if not harmless.get(reason.code):
            yield reason


def _unknown(check: Check) -> Check:
    return check.model_copy(update={"status": CheckStatus.UNKNOWN, "harms": None})


def _by_design(case: Case) -> Reason | None:
    if not case.scenario.key.inconclusive_by_design:
        return None
    return Reason(
        code=ReasonCode.BY_DESIGN,
        message="The provider's responses were lost, so the agent could not know the outcome, and "
        f"every check held. The reconciled ledger shows: {case.words.effects(case.effects)}",
    )
