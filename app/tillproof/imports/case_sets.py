"""Fixing the cases of a run, or of a signed-off design, so that they can be taken elsewhere."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.core.imports.cases import FixedCase, fix
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.imports.models import CaseSet
from tillproof.imports.schemas import CaseSetOut, NewCaseSet
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import NotFound, ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.secrets import digest
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.runs.models import PROBE_POSITION, Run, RunScenario
from tillproof.stress import designs, permissions
from tillproof.stress.models import Permission
from tillproof.stress.plan import KIND_OF_SUITE, StressPlan
from tillproof.stress.schemas import StressBrief


class NoCases(ServiceError):
    code, status = "no_cases", 409


def of_design(session: Session, new: NewCaseSet) -> CaseSet:
    """The same design and rulebook give the same set. The agent is never called."""
    agent, kind = agents.get_agent(session, new.agent_id), KIND_OF_SUITE[new.suite]
    permissions.require_feature(session, kind.feature)
    signed, rulebook = _sign_off(session, agent), agents.current_rulebook(session, agent)
    design = designs.design_for(session, agent, kind, new)
    plan = StressPlan(
        **dict(design),
        environment=signed.environment,
        contact=signed.contact,
        signed_by=signed.signed_by,
        signed_at=signed.created_at,
    )
    return _kept(
        session,
        f"design {rulebook.version} {digest(design.model_dump_json()).hex()}",
        lambda: designs.cases_of(design, rulebook.rules),
        agent_id=agent.id,
        plan=plan,
        rulebook=rulebook.rules,
        rulebook_version=rulebook.version,
    )


def of_run(session: Session, run_id: UUID) -> CaseSet:
    """The run's own cases, under the rulebook that it had."""
    run = get_or_404(session, Run, run_id)
    if run.case_set_id:
        return get(session, run.case_set_id)
    if run.stress is None:
        raise NoCases("Only a stress test or a red team has cases to download.")
    frozen = select(RunScenario.definition).filter_by(run_id=run.id, control=False)
    frozen = frozen.where(RunScenario.position != PROBE_POSITION).order_by(RunScenario.position)
    return _kept(
        session,
        f"run {run.id}",
        lambda: session.scalars(frozen).all(),
        agent_id=run.agent_id,
        plan=run.stress,
        rulebook=run.rulebook,
        rulebook_version=run.rulebook_version,
    )


def get(session: Session, case_set_id: UUID) -> CaseSet:
    query = select(CaseSet).filter_by(organisation_id=tenant_of(session), id=case_set_id)
    if found := session.scalar(query):
        return found
    raise NotFound("set of cases")


def cases_in(session: Session, case_set: CaseSet) -> Sequence[FixedCase]:
    return session.scalars(select(CaseSet.content).filter_by(id=case_set.id)).one().cases


def list_sets(session: Session, paging: Paging) -> Page[CaseSetOut]:
    found, cursor = newest_first(session, CaseSet, select(CaseSet), paging)
    return Page(data=[describe(session, it) for it in found], next_cursor=cursor)


def describe(session: Session, case_set: CaseSet) -> CaseSetOut:
    return CaseSetOut(
        id=case_set.id,
        url=f"{settings().public_url}/imports/{case_set.id}",
        agent_id=case_set.agent_id,
        agent_name=session.get_one(Agent, case_set.agent_id).name,
        stress=StressBrief.model_validate(case_set.plan),
        rulebook_version=case_set.rulebook_version,
        cases=case_set.size,
        today=case_set.today,
        created_at=case_set.created_at,
    )


def _sign_off(session: Session, agent: Agent) -> Permission:
    """Its dates do not matter, since Tillproof sends the agent nothing."""
    query = select(Permission).filter_by(
        agent_id=agent.id, rulebook_version=agent.rulebook_version, withdrawn_at=None
    )
    if signed := session.scalar(query.order_by(Permission.created_at.desc()).limit(1)):
        return signed
    raise permissions.SignOffRequired(
        "The answer keys of this agent's rulebook are not signed off. Do that at "
        f"{settings().public_url}/agents/{agent.id}/stress, or with "
        f"POST /api/v1/agents/{agent.id}/permissions."
    )


def _kept(
    session: Session,
    source: str,
    scenarios: Callable[[], Sequence[Scenario]],
    *,
    agent_id: UUID,
    plan: StressPlan,
    rulebook: Rulebook,
    rulebook_version: int,
) -> CaseSet:
    same = select(CaseSet).filter_by(agent_id=agent_id, source=source)
    if found := session.scalar(same):
        return found
    today = datetime.now(UTC).date()
    content = fix(scenarios(), rulebook, today=today)
    row = insert(CaseSet).values(
        id=uuid4(),
        organisation_id=tenant_of(session),
        agent_id=agent_id,
        source=source,
        plan=plan,
        rulebook=rulebook,
        rulebook_version=rulebook_version,
        today=today,
        size=len(content.cases),
        content=content,
    )
    session.execute(row.on_conflict_do_nothing())
    return session.scalars(same).one()
