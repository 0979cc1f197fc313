"""Share links. Only their tokens' hashes are kept."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.accounts.models import Organisation, Scope
from tillproof.agents.models import Agent
from tillproof.infra.database import tenant_of, tenant_session
from tillproof.infra.errors import NotFound, ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.secrets import digest, new_key, organisation_named_by
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.reports import report
from tillproof.reports.models import ShareLink
from tillproof.reports.report import Report
from tillproof.reports.schemas import MadeShareLink, NewShareLink, ShareLinkOut
from tillproof.runs.models import Run

MAX_ACTIVE = 20
_PREFIX = "tps_"
_ENDED_SHOWN = 20
_ACTIVE = ShareLink.revoked_at.is_(None) & (
    ShareLink.expires_at.is_(None) | (ShareLink.expires_at > func.clock_timestamp())
)


class TooManyShareLinks(ServiceError):
    code, status = "too_many_share_links", 409


def create(session: Session, run_id: UUID, new: NewShareLink) -> MadeShareLink:
    # Locked, so that requests sent together cannot outrun the limit.
    get_or_404(session, Run, run_id, lock=True)
    run = report.finished_run(session, run_id)
    if len(active(session, run_id)) >= MAX_ACTIVE:
        raise TooManyShareLinks(f"A run can have {MAX_ACTIVE} working links. Revoke one first.")
    token, days = new_key(_PREFIX, tenant_of(session)), new.expires_in_days
    link = ShareLink(
        organisation_id=tenant_of(session),
        run_id=run.id,
        token_hash=digest(token),
        last_four=token[-4:],
        name=new.name,
        expires_at=datetime.now(UTC) + timedelta(days=days) if days else None,
    )
    session.add(link)
    session.flush()
    _record(session, "share_link.created", link, expires=f"in {days} days" if days else "never")
    url = f"{settings().public_url}/shared/{token}"
    return MadeShareLink(**dict(ShareLinkOut.model_validate(link)), url=url)


def listed(session: Session, run_id: UUID, paging: Paging) -> Page[ShareLinkOut]:
    query = select(ShareLink).filter_by(run_id=get_or_404(session, Run, run_id).id)
    links, cursor = newest_first(session, ShareLink, query, paging)
    return Page(data=[ShareLinkOut.model_validate(it) for it in links], next_cursor=cursor)


def active(session: Session, run_id: UUID) -> Sequence[ShareLink]:
    query = select(ShareLink).filter_by(run_id=run_id).where(_ACTIVE)
    return session.scalars(query.order_by(ShareLink.created_at.desc())).all()


def lately_ended(session: Session, run_id: UUID) -> Sequence[ShareLink]:
    ended_at = func.coalesce(ShareLink.revoked_at, ShareLink.expires_at)
    query = select(ShareLink).filter_by(run_id=run_id).where(~_ACTIVE)
    return session.scalars(query.order_by(ended_at.desc()).limit(_ENDED_SHOWN)).all()


def may_revoke(caller: Caller) -> bool:
    # Not `caller.may`: a leaked link would come back to life when a suspension ends.
    return Scope.CONFIGURE in caller.scopes


def revoke(session: Session, caller: Caller, run_id: UUID, link_id: UUID) -> None:
    if not may_revoke(caller):
        caller.require(Scope.CONFIGURE)
    get_or_404(session, Run, run_id)
    query = select(ShareLink).filter_by(id=link_id, run_id=run_id).with_for_update()
    if (link := session.scalar(query)) is None:
        raise NotFound("share link")
    if link.revoked_at is None:
        link.revoked_at = datetime.now(UTC)
        _record(session, "share_link.revoked", link)


def report_behind(token: str) -> Report | None:
    """The run as the token's holder may see it. None for any link that does not work."""
    if (organisation_id := organisation_named_by(token, _PREFIX)) is None:
        return None
    query = select(ShareLink.run_id).filter_by(token_hash=digest(token)).join(Organisation)
    with tenant_session(organisation_id) as session:
        run_id = session.scalar(query.where(_ACTIVE, Organisation.suspended_at.is_(None)))
        return report.read(session, run_id, shared=True) if run_id else None


def _record(session: Session, action: str, link: ShareLink, **details: object) -> None:
    agent = session.get_one(Agent, session.get_one(Run, link.run_id).agent_id)
    label = f"{link.name} (…{link.last_four})" if link.name else f"…{link.last_four}"
    audit.record(session, action, label, agent=agent.name, run=link.run_id, **details)
