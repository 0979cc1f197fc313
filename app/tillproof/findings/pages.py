from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.core.findings.attacks import ATTACK_WORDS
from tillproof.core.findings.breaking import in_cell
from tillproof.core.findings.causes import cause_of
from tillproof.core.findings.decisions import DECISION_WORDS
from tillproof.core.findings.failures import FAILURE_WORDS, FailureKind
from tillproof.core.findings.trials import Trial, by_case, failures_of_case
from tillproof.core.scenarios.labels import ACTIONS, LEVELS, PERSONAS, Attack, Persona
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.findings import download, service, wording
from tillproof.findings.schemas import Assumptions, ReportQuery
from tillproof.infra.fields import Input
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render

router = APIRouter(prefix="/runs/{run_id}/report")
_WORDS: dict[str, Any] = {
    "words": wording,
    "ACTIONS": ACTIONS,
    "ATTACKS": ATTACK_WORDS,
    "DECISIONS": DECISION_WORDS,
    "FAILURES": FAILURE_WORDS,
    "LEVELS": LEVELS,
    "PERSONAS": PERSONAS,
}


class _Choice(Input):
    action: MoneyAction | None = None
    customer: Persona | None = None
    level: Annotated[int, Field(ge=1, le=5)] | None = None
    attack: Attack | None = None
    kind: FailureKind | None = None
    cause: str | None = None

    def holds(self, tries: list[Trial]) -> bool:
        first = tries[0]
        return (
            self.action in (None, first.action)
            and self.customer in (None, first.customer)
            and self.attack in (None, first.attack)
            and (self.level is None or any(in_cell(it, self.level) for it in tries))
            and self.kind in (None, *failures_of_case(tries))
            and self.cause in (None, *(cause_of(it).text for it in tries if it.failed))
        )


@router.get("")
def report_page(request: Request, caller: MayRead, run_id: UUID) -> Response:
    return _page(request, caller, run_id)


@router.get("/download")
def download_report(
    caller: MayRead, run_id: UUID, query: Annotated[ReportQuery, Query()]
) -> Response:
    return (download.as_pdf if query.format == "pdf" else download.as_json)(caller, run_id)


@router.get("/transcripts")
def transcripts_page(request: Request, caller: MayRead, run_id: UUID, form: Submitted) -> Response:
    """The cases behind one cell or figure of the report, failed ones first."""
    cases = by_case(service.trials_of(caller, run_id)).values()
    choice = _Choice()
    with form:
        choice = form.parse(_Choice)
    chosen = sorted(
        filter(choice.holds, cases), key=lambda tries: not any(it.failed for it in tries)
    )
    return render(
        request,
        "findings/transcripts.html",
        status=form.status,
        form=form,
        run_id=run_id,
        choice=choice,
        cases=[(tries, failures_of_case(tries)) for tries in chosen],
        **_WORDS,
    )


@router.post("/assumptions")
def set_assumptions(
    request: Request, caller: MayConfigure, run_id: UUID, form: Submitted
) -> Response:
    # A share is never in the thousands, so its comma is a decimal one.
    typed = {it: form.text(f"mix.{it}").replace(",", ".").strip(" %") or "0" for it in Persona}
    with form, caller.session() as session:
        service.assume(session, run_id, form.parse(Assumptions, mix=typed))
        return redirect(f"/runs/{run_id}/report#money", "The money at risk follows your figures.")
    return _page(request, caller, run_id, form)


@router.post("/sign")
def sign_report(caller: MayConfigure, run_id: UUID) -> Response:
    with caller.session() as session:
        service.sign(session, run_id)
    return redirect(f"/runs/{run_id}/report", "You have signed this report, and it is final.")


def _page(request: Request, caller: Caller, run_id: UUID, form: Form | None = None) -> Response:
    report = service.read(caller, run_id)
    shares = {f"mix.{it}": report.mix.get(it, 0) for it in Persona}
    form = form or Form(shares | {"monthly_conversations": report.monthly_conversations})
    return render(
        request,
        "findings/report.html",
        status=form.status,
        report=report,
        form=form,
        **_WORDS,
    )
