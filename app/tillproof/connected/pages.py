from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.agents.models import Agent
from tillproof.connected import service
from tillproof.connected.books import TAG
from tillproof.connected.schemas import NewConnection
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render

_HOME = "/settings/stripe"

router = APIRouter(prefix=_HOME)


@router.get("")
def stripe_page(request: Request, caller: MayRead) -> Response:
    return _page(request, caller)


@router.post("")
def connect_sandbox(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form:
        service.connect(caller, form.parse(NewConnection))
        return redirect(_HOME, "Connected. Stripe accepted the key.")
    return _page(request, caller, form=form)


@router.post("/remove")
def remove_sandbox(request: Request, caller: MayConfigure) -> Response:
    with Form() as removal:
        left = service.remove(caller).left_behind
        remains = f" Some test customers could not be deleted. Their metadata has {TAG}."
        return redirect(_HOME, f"The key is removed.{remains if left else ''}")
    return _page(request, caller, removal=removal)


def _page(
    request: Request, caller: Caller, *, form: Form | None = None, removal: Form | None = None
) -> Response:
    using = select(Agent.id, Agent.name).filter_by(connected_sandbox=True, deleted_at=None)
    with caller.session() as session:
        account, agents = service.describe(session), session.execute(using.order_by("name")).all()
    return render(
        request,
        "connected/stripe.html",
        status=(form or removal or Form()).status,
        form=form or Form(),
        removal=removal or Form(),
        account=account,
        agents=agents,
    )
