from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayAdminister, MayRead
from tillproof.accounts.models import Scope
from tillproof.agents.service import count_agents
from tillproof.billing import checkout, meter, model_meter, plans, stripe_gateway, subscriptions
from tillproof.billing.models import Standing
from tillproof.billing.owners import PLAN_PATH
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.privacy.retention import still_kept
from tillproof.teams.members import seats_used

router = APIRouter(prefix=PLAN_PATH)
_RECENT = Paging(limit=8)


@router.get("")
def show_plan(request: Request, caller: MayRead) -> Response:
    return _plan_page(request, caller, Form())


@router.get("/ledger")
def show_ledger(request: Request, caller: MayRead, paging: Annotated[Paging, Query()]) -> Response:
    with caller.session() as session:
        entries = meter.entries(session, paging)
        kept = still_kept(session, [it.run_id for it in entries.data])
    return render(
        request, "billing/ledger.html", entries=entries, kept=kept, cap=meter.GIVE_BACKS_PER_DAY
    )


@router.post("/checkout")
def start_checkout(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    with form:
        return _go_to_stripe(request, checkout.start(caller, form.text("plan")))
    return _plan_page(request, caller, form)


@router.post("/portal")
def open_portal(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    with form:
        return _go_to_stripe(request, checkout.open_portal(caller))
    return _plan_page(request, caller, form)


@router.get("/return")
def return_from_stripe(request: Request, caller: MayRead, paid: bool = False) -> Response:
    """Stripe can only send a browser back with a GET. All that it does is ask Stripe."""
    if not (stripe_gateway.is_set_up() and caller.may(Scope.ADMINISTER)):
        return redirect(PLAN_PATH)
    with Form() as form:
        checkout.come_back(caller)
        return redirect(PLAN_PATH, _thanks(caller) if paid else None)
    form.errors[""] += " Whatever you did at Stripe is safe, and will show here by itself."
    return _plan_page(request, caller, form)


def _thanks(caller: Caller) -> str:
    with caller.session() as session:
        account = subscriptions.account_of(session)
        if account and account.standing is Standing.PAID:
            return f"Thank you. You are on the {plans.terms(session).plan.name} plan."
    return "Your plan will change as soon as Stripe confirms the payment."


def _go_to_stripe(request: Request, url: str) -> Response:
    if url.startswith(tuple(f"{origin}/" for origin in stripe_gateway.page_origins())):
        return redirect(url)
    # The operator has a custom domain at Stripe, which the policy keeps a form from leading to.
    return render(request, "billing/onward.html", url=url)


def _plan_page(request: Request, caller: Caller, form: Form) -> Response:
    selling = stripe_gateway.is_set_up()
    with caller.session() as session:
        entries = meter.entries(session, _RECENT)
        facts = {
            "usage": meter.usage(session),
            "model_usage": model_meter.usage(session),
            "terms": plans.terms(session),
            "agents": count_agents(session),
            "seats": seats_used(session),
            "entries": entries,
            "kept": still_kept(session, [it.run_id for it in entries.data]),
            "plans": plans.visible_plans(session),
            "account": subscriptions.account_of(session) if selling else None,
        }
    return render(
        request,
        "billing/plan.html",
        status=form.status,
        forms_lead_to=stripe_gateway.page_origins() if selling else (),
        form=form,
        selling=selling,
        cap=meter.GIVE_BACKS_PER_DAY,
        limit_words=plans.LIMIT_WORDS,
        **facts,
    )
