from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from starlette.concurrency import run_in_threadpool

from tillproof.accounts.auth import KeyToRead
from tillproof.billing import meter, model_meter, plans, stripe_events, stripe_gateway
from tillproof.billing.schemas import Limits, PlanOut, UsageEntryOut, WholeUsage
from tillproof.infra.fields import Input
from tillproof.infra.paging import Page, Paging

router = APIRouter(tags=["Usage"])


class EntryQuery(Paging, Input):
    pass


@router.get("/usage")
def get_usage(caller: KeyToRead) -> WholeUsage:
    """The organisation's plan, and how much of it is used."""
    with caller.session() as session:
        return WholeUsage(**dict(meter.usage(session)), **dict(model_meter.usage(session)))


@router.get("/usage/entries")
def list_usage_entries(
    caller: KeyToRead, query: Annotated[EntryQuery, Query()]
) -> Page[UsageEntryOut]:
    """The meter's ledger, newest first: a line for each launch, and for each run given back."""
    with caller.session() as session:
        return meter.entries(session, query)


@router.get("/plans")
def list_plans(caller: KeyToRead) -> Page[PlanOut]:
    """The public plans and the organisation's own, smallest first."""
    with caller.session() as session:
        shown = [
            PlanOut(
                slug=plan.slug,
                name=plan.name,
                price_minor=plan.price_minor,
                currency=plan.currency,
                limits=Limits.model_validate(plan),
                features=plan.features,
            )
            for plan in plans.visible_plans(session)
        ]
    return Page(data=shown)


@router.post("/billing/stripe-events", include_in_schema=False)
async def receive_stripe_event(request: Request) -> dict[str, bool]:
    """Public: the signature stands in for a key."""
    if not stripe_gateway.is_set_up():
        raise HTTPException(404)
    payload, signature = await request.body(), request.headers.get("Stripe-Signature")
    await run_in_threadpool(stripe_events.receive, payload, signature)
    return {"received": True}
