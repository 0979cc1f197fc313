"""Creating and editing plans. A change reaches every organisation on the plan at once."""

from typing import Annotated

from pydantic import Field, StringConstraints
from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from tillproof.admin import log
from tillproof.billing.models import Feature, Plan
from tillproof.billing.plans import FEATURE_WORDS
from tillproof.core.documents import Mistake
from tillproof.core.money import Currency, format_money
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.infra.fields import Input, Label, matching

Amount = Annotated[int, Field(ge=0, le=1_000_000_000)]
Slug = Annotated[
    Label,
    StringConstraints(to_lower=True),
    matching(r"[a-z][a-z0-9_-]{0,39}", "Use letters, digits, - and _, starting with a letter"),
]
PriceId = Annotated[
    Label, matching(r"(price|plan)_\w+", "Use the id of a Stripe price, which starts with price_")
]
_BY_PLAN = text("SELECT * FROM cross_tenant.organisations_by_plan()")


class NoSuchPlan(ServiceError):
    code, status = "not_found", 404


class PlanFields(Input):
    name: Label
    runs_per_month: Amount
    conversations_per_run: Amount
    # With none, its runs would be admitted and then wait for ever.
    concurrency: Annotated[Amount, Field(ge=1)]
    agents: Amount
    seats: Amount
    drafts_per_month: Amount
    retention_days: Annotated[int, Field(ge=1, le=36_500)]
    features: list[Feature] = []
    price_minor: Amount | None = None
    currency: Currency = "eur"
    stripe_price_id: PriceId | None = None
    is_public: bool = False


class NewPlan(PlanFields):
    slug: Slug


def organisations_on_each(session: Session) -> dict[str, int]:
    return {row.plan_slug: row.organisations for row in session.execute(_BY_PLAN)}


def get(session: Session, slug: str) -> Plan:
    if "\0" not in slug and (plan := session.get(Plan, slug)):
        return plan
    raise NoSuchPlan("There is no such plan.")


def create(session: Session, new: NewPlan, *, actor: str) -> Plan:
    _take_turns(session)
    if session.get(Plan, new.slug):
        raise InvalidInput(Mistake("slug", "Another plan has this slug"))
    _require_own_price(session, new, slug=new.slug)
    plan = Plan(**new.model_dump())
    session.add(plan)
    log.record(session, actor, "plan.created", plan.name, **_in_words(new))
    return plan


def change(session: Session, slug: str, fields: PlanFields, *, actor: str) -> Plan:
    _take_turns(session)
    plan = get(session, slug)
    session.refresh(plan)
    _require_own_price(session, fields, slug=slug)
    before = _in_words(PlanFields.model_validate(plan, from_attributes=True))
    after = _in_words(fields)
    if changes := {
        name: f"{before[name]} → {it}" for name, it in after.items() if it != before[name]
    }:
        for name, value in fields:
            setattr(plan, name, value)
        log.record(session, actor, "plan.edited", plan.name, slug=slug, **changes)
    return plan


def _in_words(fields: PlanFields) -> dict[str, object]:
    """As the staff log shows them."""
    price = fields.price_minor
    return fields.model_dump(exclude={"price_minor", "is_public"}) | {
        "features": ", ".join(FEATURE_WORDS[it] for it in fields.features) or "none",
        "price": "none" if price is None else format_money(price, fields.currency),
        "stripe_price_id": fields.stripe_price_id or "none",
        "public": "yes" if fields.is_public else "no",
    }


def _take_turns(session: Session) -> None:
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext("tillproof.plans"), 0)))


def _require_own_price(session: Session, fields: PlanFields, *, slug: str) -> None:
    others = select(Plan.name).where(Plan.slug != slug)
    if fields.stripe_price_id and (
        name := session.scalar(others.filter_by(stripe_price_id=fields.stripe_price_id))
    ):
        raise InvalidInput(Mistake("stripe_price_id", f"The {name} plan has this price"))
