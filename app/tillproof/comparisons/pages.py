from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayRead
from tillproof.comparisons import baselines, headline, noise, service
from tillproof.comparisons.schemas import Against, Comparison
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import render
from tillproof.runs import results

router = APIRouter()


@router.get("/runs/{run_id}/compare")
def comparison_page(request: Request, caller: MayRead, run_id: UUID, form: Submitted) -> Response:
    with caller.session() as session:
        run = results.get_run_brief(session, run_id)
        choices = baselines.choices(session, run_id)
    comparison = _compare(caller, run_id, form)
    if comparison is None:
        return render(
            request,
            "comparisons/none.html",
            status=form.status,
            form=form,
            run=run,
            choices=choices,
        )
    if all(it.id != comparison.baseline.id for it in choices):
        choices.append(comparison.baseline)
    return render(
        request,
        "comparisons/comparison.html",
        form=Form({"baseline": comparison.baseline.id}),
        run=run,
        choices=choices,
        comparison=comparison,
        headline=headline.of(comparison),
        threshold=noise.THRESHOLD,
    )


def _compare(caller: Caller, run_id: UUID, form: Form) -> Comparison | None:
    """None with the reason in `form`, unless it is only that no run came before this one."""
    try:
        with form, caller.session() as session:
            return service.compare(session, run_id, baseline=form.parse(Against).baseline)
    except baselines.NoBaseline as missing:
        if form.text("baseline").strip():
            form.errors[""], form.status = str(missing), missing.status
    return None
