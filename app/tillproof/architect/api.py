from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.architect import policies, review, service
from tillproof.architect.coverage import RuleCoverage
from tillproof.architect.schemas import DraftOut, DraftSummary, NewDraft, Upload
from tillproof.infra.fields import Input
from tillproof.infra.paging import Page, Paging

router = APIRouter(tags=["Architect"])
_FILE = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}


class DraftQuery(Paging, Input):
    pass


async def _body(request: Request, _: KeyToConfigure) -> bytes:
    return await request.body()


@router.post("/architect/drafts", status_code=202)
def start_draft(caller: KeyToConfigure, new: NewDraft) -> DraftSummary:
    """Have a model draft a rulebook and scenarios. Nothing changes until a person adopts them."""
    service.admit(caller, new.agent_id)
    return service.summary(service.start(caller, new.agent_id, policies.from_text(new.text)))


@router.post("/architect/drafts/upload", status_code=202, openapi_extra={"requestBody": _FILE})
def start_draft_from_file(
    caller: KeyToConfigure,
    upload: Annotated[Upload, Query()],
    data: Annotated[bytes, Depends(_body)],
) -> DraftSummary:
    """The same, from a text, Markdown, PDF or Word file as the body."""
    service.admit(caller, upload.agent_id)
    policy = policies.from_file(data, upload.name)
    return service.summary(service.start(caller, upload.agent_id, policy))


@router.get("/architect/drafts")
def list_drafts(caller: KeyToRead, query: Annotated[DraftQuery, Query()]) -> Page[DraftSummary]:
    """Newest first."""
    with caller.session() as session:
        return service.list_drafts(session, query)


@router.get("/architect/drafts/{draft_id}")
def get_draft(caller: KeyToRead, draft_id: UUID) -> DraftOut:
    """Its progress, and once it is `ready` all that it holds."""
    with caller.session() as session:
        found = review.load(session, draft_id)
    return review.shown(found)


@router.delete("/architect/drafts/{draft_id}", status_code=204)
def delete_draft(caller: KeyToConfigure, draft_id: UUID) -> None:
    """Forget a finished draft and its policy. What was adopted from it stays."""
    with caller.session() as session:
        service.delete_draft(session, draft_id)


@router.get("/agents/{agent_id}/coverage")
def get_coverage(caller: KeyToRead, agent_id: UUID) -> Page[RuleCoverage]:
    """Each rule of the agent's rulebook, with the approved own scenarios that test it."""
    with caller.session() as session:
        return Page(data=review.coverage_of_agent(session, agent_id)[1])
