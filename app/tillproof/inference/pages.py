from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.billing import model_meter
from tillproof.inference import asking, service
from tillproof.inference.schemas import NewModel, Source
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.model_client import BASE_URLS, Provider
from tillproof.infra.pages import redirect, render

_HOME = "/settings/models"

router = APIRouter(prefix=_HOME)


@router.get("")
def models_page(request: Request, caller: MayRead) -> Response:
    return _page(request, caller)


@router.post("")
def save_model(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        service.save(session, form.parse(NewModel))
        return redirect(_HOME, "Saved. Choose “Test it” to see that the model answers.")
    return _page(request, caller, form=form)


@router.post("/test")
async def test_model(request: Request, caller: MayConfigure) -> Response:
    with Form() as trial:
        tested = await asking.try_model(caller.organisation_id)
        return redirect(_HOME, f"It works: {tested.model} answered in {tested.seconds:g} s.")
    return await run_in_threadpool(_page, request, caller, trial=trial)


@router.post("/remove")
def remove_model(caller: MayConfigure) -> Response:
    with caller.session() as session:
        service.remove(session)
    return redirect(_HOME, "Your model and its key are removed.")


def _page(
    request: Request, caller: Caller, *, form: Form | None = None, trial: Form | None = None
) -> Response:
    with caller.session() as session:
        model, usage = service.describe(session), model_meter.usage(session)
    saved: dict[str, object] = {"provider": Provider.OPENAI}
    if model.source is Source.OWN_KEY:
        base_url = None if model.base_url in BASE_URLS.values() else model.base_url
        saved = {"provider": model.provider, "model": model.model, "base_url": base_url}
    return render(
        request,
        "inference/models.html",
        status=(form or trial or Form()).status,
        form=form or Form(saved),
        trial=trial or Form(),
        model=model,
        usage=usage,
    )
