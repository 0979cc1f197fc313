"""Which finished runs go back on the meter."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.billing import meter
from tillproof.billing.models import UsageReason
from tillproof.core.grading.result import Reason, ReasonCode, Verdict
from tillproof.runs.models import PROBE_POSITION, Attempt, Phase, Run


def give_back_if_due(session: Session, run: Run) -> None:
    if reason := _why_give_back(session, run):
        meter.give_back(session, run.id, reason)


def _why_give_back(session: Session, run: Run) -> UsageReason | None:
    if run.phase is Phase.PROBE:
        if _is_ours(run.reason):
            return UsageReason.SERVICE_FAULT
        return UsageReason.STOPPED_EARLY if run.stopping else UsageReason.PROBE_FAILED
    if run.verdict is not Verdict.PASS and _we_cost_a_verdict(session, run):
        return UsageReason.SERVICE_FAULT
    return None


def _we_cost_a_verdict(session: Session, run: Run) -> bool:
    """Whether a scenario that did not fail has an attempt that we lost for good.

    The run's own reason cannot tell: it is only that of the first scenario in doubt.
    """
    scored = select(Attempt.position, Attempt.summary, Attempt.stopping).where(
        Attempt.run_id == run.id, Attempt.position != PROBE_POSITION
    )
    failed, lost = set(), set()
    for position, summary, stopping in session.execute(scored):
        if summary and summary.verdict is Verdict.FAIL:
            failed.add(position)
        # But for Stop, an interrupted attempt would have been started again.
        elif summary and _is_ours(summary.reason) and not stopping:
            lost.add(position)
    return bool(lost - failed)


def _is_ours(reason: Reason | None) -> bool:
    return reason is not None and reason.code is ReasonCode.SERVICE_FAULT
