"""The first step: which test, in which languages, with whose figures. And the permissions."""

from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.agents import service as agents
from tillproof.agents.schemas import AgentOut
from tillproof.billing import plans
from tillproof.core.scenarios.cases import Shop
from tillproof.core.scenarios.pressure import Language
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.runs import revocation
from tillproof.stress import choices_form, designs, permissions
from tillproof.stress.plan import Kind
from tillproof.stress.schemas import DEFAULT_SEED
from tillproof.suites import built_in

router = APIRouter()


@router.get("/agents/{agent_id}/stress")
def stress_page(request: Request, caller: MayRead, agent_id: UUID, form: Submitted) -> Response:
    return choices_page(request, caller, agent_id, form)


@router.post("/agents/{agent_id}/permissions/{permission_id}/withdraw")
def withdraw(caller: MayConfigure, agent_id: UUID, permission_id: UUID) -> Response:
    with caller.session() as session:
        stopped = revocation.withdraw_permission(session, agent_id, permission_id)
    also = f" Runs stopped: {stopped}." if stopped else ""
    return redirect(f"/agents/{agent_id}/stress", f"The permission is withdrawn.{also}")


def choices_page(request: Request, caller: Caller, agent_id: UUID, sent: Form) -> Response:
    with caller.session() as session:
        agent = agents.get_agent(session, agent_id)
        rulebook = agents.current_rulebook(session, agent).rules
        remembered = designs.remembered_shop(session, agent)
        given = permissions.list_for(session, agent.id, Paging()).data
        features = plans.terms(session).plan.features
    usual = {
        "suite": (Kind.CHECK if rulebook.refunds.enabled else Kind.FULL).suite,
        "languages": Language.ENGLISH,
        "seed": DEFAULT_SEED,
        **(choices_form.shop_values(remembered, rulebook.currency) if remembered else {}),
    }
    form = Form(usual | {it: sent.every(it) for it in choices_form.FIELDS if sent.every(it)})
    form.errors, form.status = sent.errors, sent.status
    if form.errors:
        form.errors.setdefault("", "Correct what is marked first.")
    return render(
        request,
        "stress/choose.html",
        status=form.status,
        form=form,
        agent=AgentOut.model_validate(agent),
        tests=[
            (it.suite, built_in.name_of(it.suite), built_in.ABOUT[it.suite], it.feature in features)
            for it in (Kind.CHECK, Kind.FULL, Kind.RED_TEAM)
        ],
        languages=[(it.value, it.display_name, None) for it in Language],
        guess=choices_form.shop_values(Shop.guessed_from(rulebook), rulebook.currency),
        permissions=given,
    )
