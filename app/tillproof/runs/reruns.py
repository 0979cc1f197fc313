"""Repeating a finished run, or the part of it that did not pass."""

from dataclasses import replace
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.billing.models import Feature
from tillproof.core.grading.result import Verdict
from tillproof.core.grading.tally import Ruling
from tillproof.infra.errors import ServiceError
from tillproof.infra.tables import get_or_404
from tillproof.runs import results, service
from tillproof.runs.models import PROBE_POSITION, Run, RunScenario
from tillproof.runs.orders import Order, designed
from tillproof.runs.schemas import Repeat, Rerun, RunOut, ScenarioResult
from tillproof.stress.plan import Kind


class RunNotFinished(ServiceError):
    code, status = "run_not_finished", 409


class NothingToRerun(ServiceError):
    code, status = "nothing_to_rerun", 409


class RunWasImported(ServiceError):
    code, status = "run_was_imported", 409


class AgentDeleted(ServiceError):
    code, status = "agent_deleted", 409


class CurrencyChanged(ServiceError):
    code, status = "currency_changed", 409


def launch(
    session: Session, run_id: UUID, wanted: Rerun, *, idempotency_key: str | None = None
) -> Run:
    """Launch the scenarios as they were frozen, against the agent and rulebook as they are now.

    It is counted like any run. Call `dispatch.wake` after committing.
    """
    earlier = get_or_404(session, Run, run_id)
    if "version" not in wanted.model_fields_set:
        wanted = wanted.model_copy(update={"version": earlier.version})
    request = f"{earlier.id} {wanted.model_dump_json(exclude_defaults=True)}"
    return service.launch_once(
        session, lambda: _order(session, earlier, wanted), request, idempotency_key
    )


def repeated(run: RunOut, repeat: Repeat) -> list[str]:
    """The scenarios of `run` that `repeat` stands for, apart from any that were skipped."""
    return [result.scenario for result in run.results if _is_among(result, repeat)]


def whole_run_behind(session: Session, run_id: UUID) -> UUID | None:
    """The run that a chain of partial re-runs began with, if it is still kept."""
    run = session.get(Run, run_id)
    while run and run.partial:
        run = session.get(Run, run.rerun_of)
    return run.id if run else None


def require_repeatable(session: Session, run_id: UUID) -> None:
    run = get_or_404(session, Run, run_id)
    if run.imported:
        raise RunWasImported(
            "This run was held in another simulator. Hold its cases there again, and import them."
        )
    if not run.finished_at:
        raise RunNotFinished("This run has not finished. Wait for it, or stop it first.")
    if session.get_one(Agent, run.agent_id).deleted_at:
        raise AgentDeleted("This run's agent has been deleted. Launch a new run with another.")


def require_same_currency(session: Session, earlier: Run) -> None:
    """Generated cases hold amounts, which mean something else in another currency."""
    now = agents.current_rulebook(session, session.get_one(Agent, earlier.agent_id)).rules.currency
    if now != earlier.rulebook.currency:
        raise CurrencyChanged(
            f"This run's cases are in {earlier.rulebook.currency.upper()}, and the rulebook is now "
            f"in {now.upper()}. Launch a new test instead."
        )


def _is_among(result: ScenarioResult, repeat: Repeat) -> bool:
    match repeat, result.verdict:
        case (Repeat.ALL, _) | (_, Verdict.FAIL):
            return True
        case Repeat.FAILED_AND_INCONCLUSIVE, Verdict.INCONCLUSIVE:
            return not Ruling(Verdict.INCONCLUSIVE, result.reason).excused
    return False


def _order(session: Session, earlier: Run, wanted: Rerun) -> Order:
    require_repeatable(session, earlier.id)
    run = results.get_run(session, earlier.id)
    slugs = repeated(run, wanted.repeat)
    if not slugs and wanted.repeat is not Repeat.ALL:
        kind = "failed" if wanted.repeat is Repeat.FAILED else "failed or was left undecided"
        raise NothingToRerun(f"No scenario of this run {kind}. Choose more of it to repeat.")
    whole = len(slugs) == len(run.results)
    frozen = session.execute(
        select(RunScenario.slug, RunScenario.definition, RunScenario.control)
        .where(RunScenario.run_id == earlier.id, RunScenario.position != PROBE_POSITION)
        .order_by(RunScenario.position)
    ).all()
    # A whole run gets its controls again, if today's rulebook calls for them.
    chosen = [it for it in frozen if (not it.control if whole else it.slug in slugs)]
    order = Order(
        agent_id=earlier.agent_id,
        scenarios=[it.definition for it in chosen],
        attempts=wanted.attempts or run.attempts,
        version=wanted.version,
        suite=earlier.suite if whole else None,
        saved_suite_name=earlier.saved_suite_name if whole else None,
        rerun_of=earlier.id,
        model_voice=earlier.model_voice,
        relay=wanted.relay,
        key_lease_id=wanted.key_lease_id,
        partial=earlier.partial or not whole,
    )
    return _guarded(session, earlier, order) if earlier.stress or earlier.permission_id else order


def _guarded(session: Session, earlier: Run, order: Order) -> Order:
    """Generated cases need the plan and a permission again. Only all of them make a report."""
    design = earlier.stress.design if earlier.stress and not order.partial else None
    if design and design.kind is Kind.RED_TEAM:
        # Its amounts sit on the limits, so they must follow the rulebook.
        return designed(session, order, design)
    require_same_currency(session, earlier)
    attacks = any(it.label and it.label.attack for it in order.scenarios)
    return replace(
        order,
        attempts=1 if design else order.attempts,
        feature=Feature.RED_TEAM if attacks else Feature.STRESS_TESTS,
        design=design,
    )
