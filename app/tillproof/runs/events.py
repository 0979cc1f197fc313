"""What webhooks are told about a run: its result, never a transcript."""

import logging
from typing import Any

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from tillproof.core.grading.result import Verdict
from tillproof.infra import logs
from tillproof.infra.settings import settings
from tillproof.runs import results
from tillproof.runs.models import Run, RunStatus
from tillproof.runs.schemas import RunOut, ScenarioResult
from tillproof.webhooks import outbox
from tillproof.webhooks.outbox import EventType
from tillproof.webhooks.text import one_line

_AS_IN_THE_API = {
    *("id", "url", "agent_id", "agent_name", "version", "suite", "status", "verdict", "reason"),
    *("counts", "losses", "created_at", "finished_at", "amended_at"),
    *("partial", "rerun_of", "prompt_only", "imported", "connected_sandbox", "unstaged"),
}
_MAX_FAILED_SCENARIOS = 20
_TITLE_CHARACTERS = 120
_REASON_CHARACTERS = 600

log = logging.getLogger(__name__)


def announce_completed(session: Session, run: Run) -> None:
    _announce(session, run, EventType.RUN_COMPLETED)


def announce_amended(session: Session, run: Run) -> None:
    _announce(session, run, EventType.RUN_AMENDED)


def _announce(session: Session, run: Run, kind: EventType) -> None:
    # Outside the guard, since a fault in the run's own changes is not ours to swallow.
    session.flush()
    with logs.about(run_id=run.id, verdict=run.verdict):
        log.info("Announcing %s", kind)
    try:
        with session.begin_nested():
            if outbox.takers(session, kind):
                result = results.get_run(session, run.id)
                outbox.announce(session, kind, data_of(result), summary=_summary(result, kind))
    except OperationalError:
        # A deadlock or a cancelled statement passes, and the sweeper then finishes the run.
        raise
    except Exception:
        log.exception("Could not announce %s for run %s, which goes ahead without", kind, run.id)


def data_of(run: RunOut) -> dict[str, Any]:
    data = run.model_dump(mode="json", include=_AS_IN_THE_API)
    if run.reason:
        data["reason"]["message"] = one_line(run.reason.message, _REASON_CHARACTERS)
    if run.stress:
        data["report_url"] = f"{run.url}/report"
    failed = [result for result in run.results if result.verdict is Verdict.FAIL]
    return data | {"failed_scenarios": [_failure(it) for it in failed[:_MAX_FAILED_SCENARIOS]]}


def _failure(result: ScenarioResult) -> dict[str, Any]:
    failed = [attempt for attempt in result.attempts if attempt.verdict is Verdict.FAIL]
    return {
        "scenario": result.scenario,
        "title": one_line(result.title, _TITLE_CHARACTERS),
        "attempts": len(result.attempts),
        "failed_attempts": len(failed),
        "check": failed[0].failure and failed[0].failure.code,
        "url": f"{settings().public_url}/attempts/{failed[0].id}",
    }


def _summary(run: RunOut, kind: EventType) -> str:
    agent = f"{run.agent_name} ({run.version})" if run.version else run.agent_name
    # Before the agent's name, so that a summary that is cut short keeps them.
    verdict = f"{run.verdict} (prompt only)" if run.prompt_only else run.verdict
    verdict = f"{verdict} (imported)" if run.imported else verdict
    if run.connected_sandbox:
        verdict = f"{verdict} (connected sandbox{', in part' if run.unstaged else ''})"
    what = "partial re-run" if run.partial else "run"
    if kind is EventType.RUN_AMENDED:
        return f"{verdict}: a late write has amended a {what} of {agent}."
    ended = "was stopped" if run.status is RunStatus.STOPPED else "has completed"
    return f"{verdict}: a {what} of {agent} {ended}."
