"""A draft's page: its progress, then its rulebook, then its scenarios."""

from urllib.parse import urlencode
from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.agents import rulebook_form
from tillproof.agents.pages.rulebook import fields_context
from tillproof.architect import adoption, review, service
from tillproof.core.scenarios.prose import policy_text
from tillproof.infra.fields import Input
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.scenarios.preview import preview

router = APIRouter(prefix="/architect/drafts/{draft_id}")
_ADOPTED = "The rulebook is in force. Now read each scenario, and approve those that are right."


class _Read(Input):
    version: int


@router.get("")
def draft_page(request: Request, caller: MayRead, draft_id: UUID) -> Response:
    return _page(request, caller, draft_id, Form())


@router.post("/adopt")
def adopt_rulebook(
    request: Request, caller: MayConfigure, draft_id: UUID, form: Submitted
) -> Response:
    found = _load(caller, draft_id)
    with form:
        drafted = adoption.reading_to_adopt(found.draft).rulebook
        rulebook = found.current if form.checked("keep") else drafted
        adoption.adopt(caller, draft_id, rulebook, replacing=form.parse(_Read).version)
        return redirect(service.path_of(draft_id), _ADOPTED)
    return _page(request, caller, draft_id, form)


@router.get("/rulebook")
def drafted_rulebook_page(request: Request, caller: MayConfigure, draft_id: UUID) -> Response:
    found = _load(caller, draft_id)
    with Form():
        drafted = adoption.reading_to_adopt(found.draft).rulebook
        return _editor(request, found, Form(rulebook_form.values_of(drafted)))
    return redirect(service.path_of(draft_id))


@router.post("/rulebook")
def adopt_edited_rulebook(
    request: Request, caller: MayConfigure, draft_id: UUID, form: Submitted
) -> Response:
    found = _load(caller, draft_id)
    with form:
        rulebook = rulebook_form.read(form)
        adoption.adopt(caller, draft_id, rulebook, replacing=form.parse(_Read).version)
        return redirect(service.path_of(draft_id), _ADOPTED)
    return _editor(request, found, form)


@router.post("/suite")
def save_drafted_suite(
    request: Request, caller: MayConfigure, draft_id: UUID, form: Submitted
) -> Response:
    with form, caller.session() as session:
        draft, suite = adoption.save_suite(session, draft_id)
        query = urlencode({"agent": draft.agent_id, "suite": suite.slug})
        return redirect(f"/runs/new?{query}", f"Saved as the suite “{suite.name}”.")
    return _page(request, caller, draft_id, form)


@router.post("/delete")
def delete_draft(
    request: Request, caller: MayConfigure, draft_id: UUID, form: Submitted
) -> Response:
    with form, caller.session() as session:
        service.delete_draft(session, draft_id)
        return redirect("/architect", "Draft deleted.")
    return _page(request, caller, draft_id, form)


def _load(caller: Caller, draft_id: UUID) -> review.Review:
    with caller.session() as session:
        return review.load(session, draft_id)


def _page(request: Request, caller: Caller, draft_id: UUID, form: Form) -> Response:
    found = _load(caller, draft_id)
    return render(
        request,
        "architect/draft.html",
        status=form.status,
        form=form,
        draft=review.shown(found),
        policy=found.draft.policy,
        agent=found.agent,
        prose=policy_text(found.rulebook).splitlines(),
        items=[(it, preview(it.scenario, found.rulebook, check=False)) for it in found.items],
    )


def _editor(request: Request, found: review.Review, form: Form) -> Response:
    return render(
        request,
        "architect/rulebook.html",
        status=form.status,
        form=form,
        draft=review.shown(found),
        agent=found.agent,
        **fields_context(form),
    )
