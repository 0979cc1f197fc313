from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response

from tillproof.accounts.auth import Staff
from tillproof.accounts.organisations import current
from tillproof.admin import organisations
from tillproof.admin.organisations import Search
from tillproof.agents.service import count_agents
from tillproof.billing import plans, subscriptions
from tillproof.billing.models import Limit
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.fields import Input, Label
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.teams.members import seats_used

router = APIRouter()


class _Suspension(Input):
    reason: Label


def _existing(_: Staff, organisation_id: UUID) -> UUID:
    with tenant_session(organisation_id) as session:
        return current(session).id


Existing = Annotated[UUID, Depends(_existing)]


@router.get("/organisations")
def organisations_page(request: Request, _: Staff, form: Submitted) -> Response:
    found: list[organisations.Summary] = []
    cursor = None
    with form:
        found, cursor = organisations.find(form.parse(Search))
    with shared_session() as session:
        choices = [(plan.slug, plan.name) for plan in plans.all_plans(session)]
    return render(
        request,
        "admin/organisations.html",
        status=form.status,
        form=form,
        found=found,
        cursor=cursor,
        plans=choices,
    )


@router.get("/organisations/{organisation_id}")
def organisation_page(request: Request, found: Existing) -> Response:
    return _page(request, found)


@router.post("/organisations/{organisation_id}/plan")
def assign_plan(request: Request, staff: Staff, found: Existing, form: Submitted) -> Response:
    with form, organisations.session_for(found, staff.email) as session:
        organisations.assign_plan(session, form.text("plan"))
        return _back(found, f"It is now on the {plans.terms(session).plan.name} plan.")
    return _page(request, found, plan_form=form)


@router.post("/organisations/{organisation_id}/limits")
def override_limits(request: Request, staff: Staff, found: Existing, form: Submitted) -> Response:
    wanted = {limit: form.text(limit) for limit in Limit if form.text(limit).strip()}
    with form, organisations.session_for(found, staff.email) as session:
        organisations.override_limits(session, wanted)
        return _back(found, "The limits are saved, and in effect.")
    return _page(request, found, limits_form=form)


@router.post("/organisations/{organisation_id}/suspend")
def suspend(request: Request, staff: Staff, found: Existing, form: Submitted) -> Response:
    with form, organisations.session_for(found, staff.email) as session:
        organisations.suspend(session, reason=form.parse(_Suspension).reason)
    if form.errors:
        return _page(request, found, suspend_form=form)
    stopped = organisations.stop_runs(found, staff.email)
    return _back(found, f"It is suspended. Runs stopped: {stopped}.")


@router.post("/organisations/{organisation_id}/resume")
def resume(staff: Staff, found: Existing) -> Response:
    with organisations.session_for(found, staff.email) as session:
        organisations.resume(session)
    return _back(found, "It can run again.")


def _back(organisation_id: UUID, notice: str) -> Response:
    return redirect(f"/admin/organisations/{organisation_id}", notice)


def _page(request: Request, organisation_id: UUID, **refused: Form) -> Response:
    with tenant_session(organisation_id) as session:
        summary = organisations.summary(session)
        choices = [(plan.slug, plan.name) for plan in plans.all_plans(session)]
        agents, seats = count_agents(session), seats_used(session)
        billed = subscriptions.is_billed(session)
    terms = summary.terms
    forms = {
        "plan_form": Form({"plan": terms.plan.slug}),
        "limits_form": Form({limit: terms.limits[limit] for limit in terms.overridden}),
        "suspend_form": Form(),
    } | refused
    return render(
        request,
        "admin/organisation.html",
        status=max(form.status for form in forms.values()),
        forms=forms,
        summary=summary,
        limit_words=plans.LIMIT_WORDS,
        plans=choices,
        agents=agents,
        seats=seats,
        billed=billed,
    )
