from typing import Annotated

from fastapi import APIRouter, Query

from tillproof.accounts import organisations
from tillproof.accounts.auth import KeyToAdminister, KeyToRead
from tillproof.accounts.models import Scope
from tillproof.infra.paging import Page
from tillproof.teams import audit_log, members
from tillproof.teams.schemas import AuditEntryOut, AuditQuery, MemberOut, OrganisationOut

router = APIRouter(tags=["Organisation"])


@router.get("/organisation")
def get_organisation(caller: KeyToRead) -> OrganisationOut:
    """Whose key this is, and what it may do."""
    with caller.session() as session:
        own = organisations.current(session)
    return OrganisationOut(
        id=own.id,
        name=own.name,
        plan=own.plan_slug,
        suspended=caller.suspended,
        scopes=[scope for scope in Scope if scope in caller.scopes],
    )


@router.get("/members")
def list_members(caller: KeyToAdminister) -> Page[MemberOut]:
    """Every member, in one page. Needs the `administer` scope."""
    with caller.session() as session:
        return Page(data=members.everyone(session))


@router.get("/audit-log")
def list_audit_entries(
    caller: KeyToAdminister, query: Annotated[AuditQuery, Query()]
) -> Page[AuditEntryOut]:
    """Who changed what, newest first. Needs the `administer` scope."""
    with caller.session() as session:
        return audit_log.entries(session, query)
