"""Permission to attack an agent, and the sign-off of its answer keys."""

from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.billing import plans
from tillproof.billing.models import Feature
from tillproof.infra import live_keys
from tillproof.infra.database import actor_of, tenant_of
from tillproof.infra.errors import NotFound, ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.stress import designs
from tillproof.stress.models import Permission
from tillproof.stress.schemas import NewPermission, PermissionOut, Standing


class NotInPlan(ServiceError):
    code, status = "feature_not_in_plan", 402


class PermissionRequired(ServiceError):
    code, status = "permission_required", 409


class SignOffRequired(ServiceError):
    code, status = "sign_off_required", 409


def record(session: Session, agent_id: UUID, new: NewPermission) -> PermissionOut:
    """Signing off a rulebook's answer keys also confirms that rulebook."""
    live_keys.refuse_in(environment=new.environment, contact=new.contact)
    rulebook = agents.confirm_rulebook(session, agent_id, version=new.rulebook_version)
    agent = agents.get_agent(session, agent_id)
    terms = new.model_dump(exclude={"rulebook_version", "shop"})
    permission = Permission(
        organisation_id=tenant_of(session),
        agent_id=agent.id,
        rulebook_version=rulebook.version,
        signed_by=actor_of(session),
        **terms,
    )
    session.add(permission)
    if new.shop:
        designs.remember_shop(session, agent, new.shop)
    audit.record(session, "permission.given", agent.name, rulebook=rulebook.version, **terms)
    session.flush()
    return describe(permission, agent)


def list_for(session: Session, agent_id: UUID, paging: Paging) -> Page[PermissionOut]:
    agent = agents.get_agent(session, agent_id)
    query = select(Permission).filter_by(agent_id=agent.id)
    found, cursor = newest_first(session, Permission, query, paging)
    return Page(data=[describe(it, agent) for it in found], next_cursor=cursor)


def withdraw(session: Session, agent_id: UUID, permission_id: UUID) -> None:
    """Only marks it. `runs.revocation.withdraw_permission` also stops the runs under it."""
    plans.lock_limits(session)
    permission = get_or_404(session, Permission, permission_id, lock=True)
    if permission.agent_id != agent_id:
        raise NotFound("permission")
    agent = session.get_one(Agent, agent_id)
    if not permission.withdrawn_at:
        permission.withdrawn_at = datetime.now(UTC)
        audit.record(session, "permission.withdrawn", agent.name, permission=permission.id)


def in_force(session: Session, agent: Agent) -> Permission | None:
    """The newest that a run may be launched under just now."""
    return _newest(session, agent).get(Standing.IN_FORCE)


def require(session: Session, agent: Agent, feature: Feature) -> Permission:
    """The permission that a launch runs under. Hold the limits lock, as a withdrawal does."""
    require_feature(session, feature)
    newest, page = _newest(session, agent), f"{settings().public_url}/agents/{agent.id}/stress"
    how = f"at {page}, or with POST /api/v1/agents/{agent.id}/permissions"
    if permission := newest.get(Standing.IN_FORCE):
        return permission
    if upcoming := newest.get(Standing.UPCOMING):
        raise PermissionRequired(
            f"The permission to test this agent begins on {_when(upcoming.starts_at)}. Launch "
            f"then, or record another {how}."
        )
    if outdated := newest.get(Standing.NEEDS_SIGN_OFF):
        raise SignOffRequired(
            f"The answer keys were signed off for version {outdated.rulebook_version} of the "
            f"rulebook, which is now at version {agent.rulebook_version}. Sign off again {how}."
        )
    last = ""
    if ended := newest.get(Standing.ENDED):
        last = f" The last one ended on {_when(ended.ends_at)}."
    raise PermissionRequired(
        f"This suite attacks the agent, so it needs a recorded permission.{last} Record one {how}."
    )


def require_feature(session: Session, feature: Feature) -> None:
    plan = plans.terms(session).plan
    if feature not in plan.features:
        having = [it.name for it in plans.public_plans(session) if feature in it.features]
        way_on = f"Move to {' or '.join(having)}." if having else "Ask the service's operator."
        words = plans.FEATURE_WORDS[feature]
        raise NotInPlan(f"The {plan.name} plan does not include “{words}”. {way_on}")


def describe(permission: Permission, agent: Agent) -> PermissionOut:
    stored = {it: getattr(permission, it) for it in PermissionOut.model_fields if it != "status"}
    return PermissionOut(**stored, status=_standing(permission, agent))


def _newest(session: Session, agent: Agent) -> dict[Standing, Permission]:
    query = select(Permission).filter_by(agent_id=agent.id).order_by(Permission.created_at)
    return {_standing(it, agent): it for it in session.scalars(query)}


def _standing(permission: Permission, agent: Agent) -> Standing:
    now = datetime.now(UTC)
    if permission.withdrawn_at:
        return Standing.WITHDRAWN
    if permission.ends_at <= now:
        return Standing.ENDED
    if permission.rulebook_version != agent.rulebook_version:
        return Standing.NEEDS_SIGN_OFF
    return Standing.UPCOMING if now < permission.starts_at else Standing.IN_FORCE


def _when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d at %H:%M} UTC"
