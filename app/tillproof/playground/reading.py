"""Playgrounds as the API and the pages show them."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts.access import Caller
from tillproof.accounts.models import Scope
from tillproof.agents.schemas import Policy
from tillproof.connectors import native
from tillproof.connectors.connector import Context, Message
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.secrets import decrypt
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.playground.models import Playground
from tillproof.playground.schemas import (
    PlaygroundAccess,
    PlaygroundBrief,
    PlaygroundOut,
    PlaygroundStatus,
)
from tillproof.playground.service import IS_OPEN, MAX_OPEN
from tillproof.sandboxes.models import SandboxRow
from tillproof.sandboxes.sandbox import Access
from tillproof.sandboxes.service import actions_of


def get_playground(session: Session, playground_id: UUID, caller: Caller) -> PlaygroundOut:
    playground = get_or_404(session, Playground, playground_id)
    (brief,) = _briefs(session, [playground])
    usable = brief.status is PlaygroundStatus.OPEN and caller.may(Scope.RUN)
    return PlaygroundOut(
        **dict(brief),
        access=_access(playground) if usable else None,
        staged=playground.staged,
        actions=actions_of(session, playground.sandbox_id),
    )


def list_playgrounds(session: Session, paging: Paging) -> Page[PlaygroundBrief]:
    found, cursor = newest_first(session, Playground, select(Playground), paging)
    return Page(data=_briefs(session, found), next_cursor=cursor)


def open_playgrounds(session: Session) -> list[PlaygroundBrief]:
    query = select(Playground).join(SandboxRow).where(SandboxRow.holds_state, IS_OPEN)
    return _briefs(session, newest_first(session, Playground, query, Paging(limit=MAX_OPEN))[0])


def _briefs(session: Session, playgrounds: Sequence[Playground]) -> list[PlaygroundBrief]:
    query = select(SandboxRow.id, SandboxRow.expires_at, SandboxRow.closed_at)
    rows = session.execute(query.where(SandboxRow.id.in_([it.sandbox_id for it in playgrounds])))
    terms = {row.id: (row.expires_at, row.closed_at) for row in rows}
    return [_brief(it, *terms[it.sandbox_id]) for it in playgrounds]


def _brief(
    playground: Playground, expires_at: datetime, closed_at: datetime | None
) -> PlaygroundBrief:
    setup, ends_at = playground.setup, closed_at or expires_at
    left = 0 if closed_at else max(0, math.ceil((ends_at - datetime.now(UTC)).total_seconds()))
    ending = PlaygroundStatus.CLOSED if ends_at < expires_at else PlaygroundStatus.EXPIRED
    return PlaygroundBrief(
        id=playground.id,
        url=f"{settings().public_url}/playgrounds/{playground.id}",
        status=PlaygroundStatus.OPEN if left else ending,
        scenario=setup.scenario.slug,
        scenario_version=setup.scenario_version,
        title=setup.scenario.title,
        rule=setup.scenario.rule,
        attempt_id=setup.attempt_id,
        agent_id=setup.agent_id,
        agent_name=setup.agent_name,
        rulebook_version=setup.rulebook_version,
        opened_by=playground.opened_by,
        created_at=playground.created_at,
        ends_at=ends_at,
        seconds_left=left,
        grade=playground.grading,
    )


def _access(playground: Playground) -> PlaygroundAccess | None:
    if playground.sealed_key is None:
        return None
    key = decrypt(playground.sealed_key, organisation_id=playground.organisation_id).decode()
    access, staged = Access(api_base=settings().sandbox_base, api_key=key), playground.staged
    context = Context(
        conversation_id=str(playground.id),
        customer=staged.customer,
        policy=Policy(rules=playground.setup.rulebook),
        sandbox=access,
    )
    opening = Message(request_id=str(playground.sandbox_id), text=staged.brief.opening, history=())
    return PlaygroundAccess(
        api_key=key,
        api_base=access.api_base,
        mcp_url=access.mcp_url,
        first_turn=native.turn_of(context, opening),
    )
