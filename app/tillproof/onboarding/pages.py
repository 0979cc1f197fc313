from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayRead, MayRun, Visitor
from tillproof.accounts.models import Scope
from tillproof.billing import meter, plans
from tillproof.infra.database import shared_session
from tillproof.infra.forms import Form
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.onboarding import guide
from tillproof.runs import dispatch, results
from tillproof.suites.service import catalogue

router = APIRouter()
_RECENT = Paging(limit=6)


@router.get("/")
def landing_page(request: Request, viewer: Visitor) -> Response:
    if viewer:
        return redirect("/admin" if viewer.is_staff and not viewer.organisation else "/overview")
    with shared_session() as session:
        listed = plans.public_plans(session)
    return render(request, "onboarding/landing.html", groups=catalogue(), plans=listed)


@router.get("/overview")
def overview_page(request: Request, caller: MayRead) -> Response:
    return _overview(request, caller, Form())


@router.post("/overview/sample")
def run_sample(request: Request, caller: MayRun) -> Response:
    form = Form()
    with form:
        with caller.require(Scope.CONFIGURE).session() as session:
            run = guide.run_sample(session)
        dispatch.wake()
        return redirect(f"/runs/{run.id}")
    return _overview(request, caller, form)


def _overview(request: Request, caller: Caller, form: Form) -> Response:
    with caller.session() as session:
        steps, usage = guide.guide_for(session), meter.usage(session)
        runs = results.list_runs(session, _RECENT).data
    return render(
        request,
        "onboarding/overview.html",
        status=form.status,
        form=form,
        guide=steps,
        usage=usage,
        runs=runs,
    )
