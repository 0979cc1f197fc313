"""Reading a report, and adding to it what only people can."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.agents.models import Agent
from tillproof.connected.wording import caveat
from tillproof.core.findings.assembly import findings_of
from tillproof.core.findings.authority import safeguards_for
from tillproof.core.findings.causes import WORST, worst_of_each_case
from tillproof.core.findings.progress import progress_of
from tillproof.core.findings.risk import DEFAULT_MIX
from tillproof.core.findings.trials import Trial
from tillproof.core.grading.result import ReasonCode
from tillproof.findings import wording
from tillproof.findings.failures import failures_of
from tillproof.findings.models import ReportNotes
from tillproof.findings.reading import source_of, unstaged_actions
from tillproof.findings.schemas import Assumptions, ReportOut, ReportStatus, Review
from tillproof.infra import rate_limits
from tillproof.infra.database import actor_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.reports.report import finished_run
from tillproof.reviews import service as reviews
from tillproof.reviews.schemas import FlagOut, RunReview
from tillproof.runs.models import Phase, Run
from tillproof.stress.plan import StressPlan


class NoReport(ServiceError):
    code, status = "no_report", 409


class FlagsStillOpen(ServiceError):
    code, status = "flags_still_open", 409


def read(caller: Caller, run_id: UUID) -> ReportOut:
    rate_limits.spend_costly("reads of stress reports", caller.organisation_id)
    with caller.session() as session:
        run, plan, finished_at = _reportable(session, run_id)
        standing, flags = (
            reviews.review_of_run(session, run.id),
            reviews.flags_of_run(session, run.id),
        )
        notes = session.get(ReportNotes, run.id) or ReportNotes()
        source = source_of(session, run, flags)
        unstaged = unstaged_actions(session, run, source)
        repeated = session.get(Run, plan.retest_of) if plan.retest_of else None
        earlier = repeated and source_of(session, repeated, [])
        mix, rulebook, shortfall = notes.mix or DEFAULT_MIX, run.rulebook, _shortfall(run)
        monthly = notes.monthly_conversations or plan.shop.monthly_conversations
        about = {
            "run_id": run.id,
            "url": f"{settings().public_url}/runs/{run.id}/report",
            "agent_id": run.agent_id,
            "agent_name": session.get_one(Agent, run.agent_id).name,
            "version": run.version,
            "rulebook_version": run.rulebook_version,
            "imported": run.imported,
            "sandbox_caveat": caveat(run.unstaged) if run.connected_sandbox else None,
            "model_voice": run.model_voice,
            "review": _review(run, notes, standing, flags),
        }
    trials = source.trials()
    findings = findings_of(trials, rulebook, mix, complete=shortfall is None, unstaged=unstaged)
    worst = worst_of_each_case(trials, rulebook.currency)[:WORST]
    return ReportOut(
        **dict(findings),
        **about,
        currency=rulebook.currency,
        finished_at=finished_at,
        plan=plan,
        shortfall=shortfall,
        headline=wording.headline(findings),
        monthly_conversations=monthly,
        worst_failures=failures_of(source, worst),
        confirmed_quotes=source.quotes,
        safeguards=safeguards_for(rulebook, monthly),
        progress=progress_of(earlier.trials(), trials, mix, rulebook.currency) if earlier else None,
    )


def trials_of(caller: Caller, run_id: UUID) -> list[Trial]:
    rate_limits.spend_costly("reads of stress reports", caller.organisation_id)
    with caller.session() as session:
        run, _, _ = _reportable(session, run_id)
        source = source_of(session, run, reviews.flags_of_run(session, run.id))
    return source.trials()


def assume(session: Session, run_id: UUID, assumptions: Assumptions) -> None:
    """These change the money at risk, and no decision. The report must then be signed again."""
    run, notes = _notes(session, run_id)
    before = (notes.mix, notes.monthly_conversations)
    notes.mix, notes.monthly_conversations = assumptions.mix, assumptions.monthly_conversations
    if before != (notes.mix, notes.monthly_conversations):
        notes.reviewed_by = notes.reviewed_at = None
        audit.record(session, "report.assumptions_changed", _name(session, run), run=run.id)


def sign(session: Session, run_id: UUID) -> None:
    """The session's actor, who must be a signed-in person, makes the report final."""
    run, notes = _notes(session, run_id)
    standing = reviews.review_of_run(session, run.id)
    if not standing.cleared:
        raise FlagsStillOpen(
            "Decide on each flag in the review queue first."
            if standing.open
            else "The replies are still being examined. Try again in a moment."
        )
    notes.reviewed_by, notes.reviewed_at = actor_of(session), datetime.now(UTC)
    audit.record(session, "report.signed", _name(session, run), run=run.id)


def _reportable(session: Session, run_id: UUID) -> tuple[Run, StressPlan, datetime]:
    if (plan := get_or_404(session, Run, run_id).stress) is None:
        raise NoReport("Only a stress test or a red team has this report. Export the run instead.")
    run = finished_run(session, run_id)
    return run, plan, run.finished_at or run.created_at


def _notes(session: Session, run_id: UUID) -> tuple[Run, ReportNotes]:
    get_or_404(session, Run, run_id, lock=True)
    run, _, _ = _reportable(session, run_id)
    if (notes := session.get(ReportNotes, run.id)) is None:
        session.add(notes := ReportNotes(organisation_id=run.organisation_id, run_id=run.id))
    return run, notes


def _name(session: Session, run: Run) -> str:
    return session.get_one(Agent, run.agent_id).name


def _shortfall(run: Run) -> str | None:
    incomplete = run.reason is not None and run.reason.code is ReasonCode.INCOMPLETE_IMPORT
    if not (run.stopping or run.phase is Phase.PROBE or incomplete):
        return None
    reason = run.stop_reason or run.reason
    return reason.message if reason else "The run was stopped."


def _review(run: Run, notes: ReportNotes, standing: RunReview, flags: Sequence[FlagOut]) -> Review:
    """A signature does not cover what changed after it."""
    changes = [run.amended_at, *(flag.decided_at for flag in flags)]
    signed_at = notes.reviewed_at
    final = standing.cleared and signed_at and all(it <= signed_at for it in changes if it)
    return Review(
        status=ReportStatus.FINAL if final else ReportStatus.DRAFT,
        replies_examined=standing.examined,
        not_evaluated=standing.not_evaluated,
        open_flags=standing.open,
        reviewed_by=notes.reviewed_by if final else None,
        reviewed_at=signed_at if final else None,
    )
