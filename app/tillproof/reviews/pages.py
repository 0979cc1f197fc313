from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayAdminister, MayConfigure, MayRead
from tillproof.core.advice.concerns import FlagKind
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import own_path, redirect, render
from tillproof.infra.paging import Paging
from tillproof.reviews import judge, queue, service
from tillproof.reviews.models import Decision
from tillproof.reviews.schemas import FlagFilters, NewDecision

router = APIRouter()
_ENTRIES_A_PAGE = 20
_DONE = {
    Decision.OPEN: "Reopened",
    Decision.CONFIRMED: "Confirmed",
    Decision.DISMISSED: "Dismissed",
}


@router.get("/reviews")
def queue_page(request: Request, caller: MayRead, form: Submitted) -> Response:
    return _queue(request, caller, form, refused=Form())


@router.post("/reviews/{flag_id}/decision")
def decide(request: Request, caller: MayConfigure, flag_id: UUID, form: Submitted) -> Response:
    with form, caller.session() as session:
        new = form.parse(NewDecision)
        count = service.decide(session, flag_id, new)
        flags = "the flag" if count == 1 else f"{count:,} flags"
        back = own_path(form.text("back"), otherwise="/reviews")
        return redirect(back, f"{_DONE[new.decision]} {flags}.")
    with caller.session() as session:
        state = service.get_flag(session, flag_id).decision
    shown = Form({"like": flag_id, "state": state})
    return _queue(request, caller, shown, refused=form)


@router.get("/reviews/judge")
def judge_page(request: Request, caller: MayRead) -> Response:
    return _judge(request, caller, Form())


@router.post("/reviews/judge")
def switch_judge(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    with form, caller.session() as session:
        if form.checked("on"):
            judge.switch_on(session)
            return redirect("/reviews/judge", "Your model will read the replies of new runs.")
        judge.switch_off(session)
        return redirect("/reviews/judge", "No more replies will be sent to your model.")
    return _judge(request, caller, form)


def _judge(request: Request, caller: Caller, form: Form) -> Response:
    with caller.session() as session:
        setting = judge.setting(session)
    return render(request, "reviews/judge.html", status=form.status, form=form, setting=setting)


def _queue(request: Request, caller: Caller, form: Form, *, refused: Form) -> Response:
    filters, entries, cursor = FlagFilters(), None, None
    with form, caller.session() as session:
        filters = form.parse(FlagFilters, state=form.text("state") or Decision.OPEN)
        paging = form.parse(Paging, limit=_ENTRIES_A_PAGE)
        entries, cursor = queue.page_of(session, filters, paging)
    with caller.session() as session:
        return render(
            request,
            "reviews/queue.html",
            status=max(form.status, refused.status),
            form=form,
            refused=refused,
            filters=filters.model_dump(mode="json", exclude_none=True),
            entries=entries,
            cursor=cursor,
            counts=queue.counts(session, filters),
            review=service.review_of_run(session, filters.run) if filters.run else None,
            runs=queue.runs_to_offer(session, filters.run),
            kinds=[(kind, kind.label) for kind in FlagKind],
            judge_on=judge.setting(session).consent is not None,
        )
