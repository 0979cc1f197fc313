from typing import TypeVar

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from tillproof.accounts.auth import Staff
from tillproof.admin import plans
from tillproof.admin.plans import NewPlan, PlanFields
from tillproof.billing.models import Plan
from tillproof.billing.plans import FEATURE_WORDS, FREE_PLAN, LIMIT_WORDS, all_plans
from tillproof.core.documents import Mistake
from tillproof.core.money import format_money, parse_money
from tillproof.infra.database import shared_session
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render

router = APIRouter()
Fields = TypeVar("Fields", bound=PlanFields)


@router.get("/plans")
def plans_page(request: Request, _: Staff) -> Response:
    with shared_session() as session:
        found, counts = all_plans(session), plans.organisations_on_each(session)
    return render(
        request,
        "admin/plans.html",
        plans=found,
        counts=counts,
        limit_words=LIMIT_WORDS,
        feature_words=FEATURE_WORDS,
    )


@router.get("/new-plan")
def new_plan_page(request: Request, _: Staff) -> Response:
    with shared_session() as session:
        like_free = _values(plans.get(session, FREE_PLAN))
    blank = dict.fromkeys(("name", "price", "stripe_price_id", "is_public"))
    return _form_page(request, Form(like_free | blank), None)


@router.post("/new-plan")
def create_plan(request: Request, staff: Staff, form: Submitted) -> Response:
    with form, shared_session() as session:
        plan = plans.create(session, _parse(form, NewPlan), actor=staff.email)
        return redirect("/admin/plans", f"The {plan.name} plan is ready to assign.")
    return _form_page(request, form, None)


@router.get("/plans/{plan_slug}")
def plan_page(request: Request, _: Staff, plan_slug: str) -> Response:
    with shared_session() as session:
        plan = plans.get(session, plan_slug)
    return _form_page(request, Form(_values(plan)), plan)


@router.post("/plans/{plan_slug}")
def change_plan(request: Request, staff: Staff, plan_slug: str, form: Submitted) -> Response:
    with shared_session() as session:
        plan = plans.get(session, plan_slug)
    with form, shared_session() as session:
        changed = plans.change(session, plan_slug, _parse(form, PlanFields), actor=staff.email)
        return redirect("/admin/plans", f"The {changed.name} plan is saved, and in effect.")
    return _form_page(request, form, plan)


def _values(plan: Plan) -> dict[str, object]:
    price = None if plan.price_minor is None else format_money(plan.price_minor, plan.currency)
    values = {name: getattr(plan, name) for name in PlanFields.model_fields}
    return values | {"price": price, "currency": plan.currency.upper()}


def _parse(form: Form, model: type[Fields]) -> Fields:
    fields = form.parse(model, features=sorted(set(form.every("features"))), price_minor=None)
    if not (price := form.text("price").strip()):
        return fields
    try:
        return model.model_validate(
            dict(fields) | {"price_minor": parse_money(price, fields.currency)}
        )
    except ValidationError:
        raise InvalidInput(Mistake("price", "That is more than a plan can cost")) from None
    except ValueError as error:
        raise InvalidInput(Mistake("price", str(error))) from None


def _form_page(request: Request, form: Form, plan: Plan | None) -> Response:
    with shared_session() as session:
        counts = plans.organisations_on_each(session)
    return render(
        request,
        "admin/plan.html",
        status=form.status,
        form=form,
        plan=plan,
        organisations=counts.get(plan.slug, 0) if plan else 0,
        limit_words=LIMIT_WORDS,
        feature_words=FEATURE_WORDS,
    )
