from uuid import UUID, uuid4

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayRun
from tillproof.agents.models import Agent
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import render
from tillproof.runs import results, retests
from tillproof.runs.pages.launching import form_key, started
from tillproof.runs.schemas import Retest
from tillproof.stress import permissions

router = APIRouter()


@router.get("/runs/{run_id}/retest")
def retest_page(request: Request, caller: MayRun, run_id: UUID, form: Submitted) -> Response:
    return _retest_page(request, caller, run_id, form)


@router.post("/runs/{run_id}/retest")
def retest(request: Request, caller: MayRun, run_id: UUID, form: Submitted) -> Response:
    run = None
    with form, caller.session() as session:
        wanted, key = form.parse(Retest, relay=False), form_key(form, "version")
        run = retests.launch(session, run_id, wanted, idempotency_key=key)
    return started(run) if run else _retest_page(request, caller, run_id, form)


def _retest_page(request: Request, caller: Caller, run_id: UUID, form: Form) -> Response:
    order, obstacle = None, Form()
    with caller.session() as session:
        run = results.get_run_brief(session, run_id)
        permission = permissions.in_force(session, session.get_one(Agent, run.agent_id))
        with obstacle:
            order = retests.order_for(session, run_id, Retest())
    return render(
        request,
        "stress/retest.html",
        status=form.status,
        form=form,
        key=form.text("key") or uuid4(),
        run=run,
        order=order,
        obstacles=obstacle.errors.values(),
        permission=permission,
    )
