"""Asking for a draft, and finding it again."""

from uuid import UUID, uuid4

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.agents import service as agents
from tillproof.architect.models import Draft
from tillproof.architect.policies import Policy
from tillproof.architect.schemas import DraftSummary, Progress
from tillproof.architect.writing import subjects_of
from tillproof.billing import model_meter
from tillproof.inference.errors import not_set_up
from tillproof.inference.service import is_set_up
from tillproof.infra import queue, rate_limits
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404

MAX_UNDER_WAY = 2


class DraftUnderWay(ServiceError):
    code, status = "draft_under_way", 409


def admit(caller: Caller, agent_id: UUID) -> None:
    """Refuse what can be refused before a document is read."""
    with caller.session() as session:
        agents.get_agent(session, agent_id)
        if not is_set_up(session):
            raise not_set_up()
    rate_limits.spend("requests for drafts", str(caller.organisation_id), "20/minute")


def start(caller: Caller, agent_id: UUID, policy: Policy) -> Draft:
    """Count a draft and queue it. Call `admit` first."""
    with caller.session() as session:
        model_meter.count_draft(session, draft_id := uuid4())
        under_way = select(func.count(Draft.id)).filter_by(
            organisation_id=tenant_of(session), finished_at=None
        )
        if session.scalars(under_way).one() >= MAX_UNDER_WAY:
            raise DraftUnderWay(f"{MAX_UNDER_WAY} drafts are under way. Wait for one to finish.")
        draft = Draft(
            id=draft_id,
            organisation_id=tenant_of(session),
            agent_id=agent_id,
            name=policy.name,
            policy=policy.text,
            warning=policy.warning,
            created_by=caller.name,
        )
        session.add(draft)
        audit.record(session, "draft.started", draft.name)
    queue.wake_for_drafts()
    return draft


def get_draft(session: Session, draft_id: UUID, *, lock: bool = False) -> Draft:
    return get_or_404(session, Draft, draft_id, lock=lock)


def list_drafts(session: Session, paging: Paging) -> Page[DraftSummary]:
    drafts, cursor = newest_first(session, Draft, select(Draft), paging)
    return Page(data=[summary(it) for it in drafts], next_cursor=cursor)


def delete_draft(session: Session, draft_id: UUID) -> None:
    """Forget it and its policy. What was adopted from it stays, and it stays counted."""
    draft = get_draft(session, draft_id, lock=True)
    if not draft.finished_at:
        raise DraftUnderWay("This draft is under way. Delete it once it has finished.")
    audit.record(session, "draft.deleted", draft.name)
    session.delete(draft)


def summary(draft: Draft) -> DraftSummary:
    subjects = subjects_of(draft.reading.rulebook) if draft.reading else []
    writing = [f"Writing scenarios for {it}" for it in subjects] or ["Writing scenarios"]
    steps = ["Reading the policy", *writing, "Checking both sides of every limit"]
    done = bool(draft.reading) + draft.writing.subjects_done + bool(draft.plan)
    stored = {
        it: getattr(draft, it) for it in DraftSummary.model_fields.keys() - {"url", "progress"}
    }
    url = f"{settings().public_url}{path_of(draft.id)}"
    return DraftSummary(**stored, url=url, progress=Progress(steps=steps, done=done))


def path_of(draft_id: UUID) -> str:
    return f"/architect/drafts/{draft_id}"
