"""The second step: read the gaps and the answer keys, give permission, sign off and launch."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayRead, MayRun
from tillproof.accounts.models import Scope
from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentOut
from tillproof.billing import meter, plans
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.gaps import gaps_in
from tillproof.core.scenarios.lineup import line_up
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import InvalidInput, NotFound
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.runs import service
from tillproof.runs.models import Run
from tillproof.runs.pages.launching import form_key, started
from tillproof.runs.schemas import DEFAULT_ATTEMPTS, NewRun
from tillproof.scenarios.preview import preview
from tillproof.stress import choices_form, designs, permissions, situations
from tillproof.stress.pages.choosing import choices_page
from tillproof.stress.plan import Design, Kind
from tillproof.stress.schemas import NewPermission, Standing
from tillproof.suites import built_in

router = APIRouter()
_TERMS = ("environment", "contact", "starts_at", "ends_at", "attempts_per_minute")
_FOR_LATER = "Signed off. No run has started; start one while the permission is in force."
_USUAL_WINDOW = timedelta(days=7)
_AS_THE_BROWSER_WANTS = "%Y-%m-%dT%H:%M"


@dataclass(frozen=True)
class _Proposal:
    agent: Agent
    rulebook: Rulebook
    design: Design
    cases: list[Scenario]
    """All that would run, with any control."""

    @property
    def conversations(self) -> int:
        attempts = DEFAULT_ATTEMPTS if self.design.kind is Kind.RED_TEAM else 1
        return len(self.cases) * attempts + self.design.repeats(len(self.cases))


@router.get("/agents/{agent_id}/stress/review")
def review_page(request: Request, caller: MayRead, agent_id: UUID, form: Submitted) -> Response:
    return _review_page(request, caller, agent_id, form)


@router.get("/agents/{agent_id}/stress/case")
def case_page(request: Request, caller: MayRead, agent_id: UUID, form: Submitted) -> Response:
    if (proposal := _proposal(caller, agent_id, form)) is None:
        return choices_page(request, caller, agent_id, form)
    slugs = [case.slug for case in proposal.cases]
    if (slug := form.text("case") or slugs[0]) not in slugs:
        raise NotFound("case")
    place = slugs.index(slug)
    return render(
        request,
        "stress/case.html",
        agent=AgentOut.model_validate(proposal.agent),
        preview=preview(proposal.cases[place], proposal.rulebook, check=False),
        slugs=slugs,
        place=place,
        choices=choices_form.carried(form),
    )


@router.post("/agents/{agent_id}/stress/review")
def launch(request: Request, caller: MayRun, agent_id: UUID, form: Submitted) -> Response:
    run = None
    with form, caller.session() as session:
        agent = agents.get_agent(session, agent_id)
        key = form_key(form, *choices_form.FIELDS, *_TERMS, "signed_off", "version", "later")
        run = service.launched_with(session, key) or _sign_off(session, caller, agent, form, key)
    if form.errors:
        return _review_page(request, caller, agent_id, form)
    return started(run) if run else redirect(f"/agents/{agent_id}/stress", _FOR_LATER)


def _sign_off(
    session: Session, caller: Caller, agent: Agent, form: Form, key: str | None
) -> Run | None:
    """None if the run is for later, by choice or because its window has not begun."""
    if not form.checked("signed_off"):
        raise InvalidInput(Mistake("signed_off", "Read the answer keys, then sign them off"))
    agent = agents.get_agent(session, agent.id, lock=True)
    if form.text("signed_off") != str(agent.rulebook_version):
        changed = "The rulebook has just changed. Read these answer keys, then sign them off"
        raise InvalidInput(Mistake("signed_off", changed))
    kind, casting = choices_form.read(form, agents.current_rulebook(session, agent).rules)
    later = form.checked("later")
    if form.every("environment"):
        caller.require(Scope.CONFIGURE)
        given = permissions.record(session, agent.id, form.parse(NewPermission, shop=None))
        later |= given.status is Standing.UPCOMING
    if casting.shop and not casting.shop.guessed and caller.may(Scope.CONFIGURE):
        designs.remember_shop(session, agent, casting.shop)
    if later:
        return None
    fixed = {"scenarios": None, "attempts": DEFAULT_ATTEMPTS, "relay": False}
    new = form.parse(NewRun, agent_id=agent.id, suite=kind.suite, **dict(casting), **fixed)
    return service.launch(session, new, idempotency_key=key)


def _proposal(caller: Caller, agent_id: UUID, form: Form) -> _Proposal | None:
    """None, with the mistakes in `form`, if its choices make no test."""
    with form:
        with caller.session() as session:
            agent = agents.get_agent(session, agent_id)
            rulebook = agents.current_rulebook(session, agent).rules
            design = designs.design_for(session, agent, *choices_form.read(form, rulebook))
        entries = line_up(
            designs.cases_of(design, rulebook), rulebook, now=datetime.now(UTC)
        ).entries
        cases = [entry.scenario for entry in entries if not entry.skip_reason]
        return _Proposal(agent, rulebook, design, cases)
    return None


def _review_page(request: Request, caller: Caller, agent_id: UUID, sent: Form) -> Response:
    if (proposal := _proposal(caller, agent_id, sent)) is None:
        return choices_page(request, caller, agent_id, sent)
    design, now = proposal.design, datetime.now(UTC)
    with caller.session() as session:
        permission = permissions.in_force(session, proposal.agent)
        usage, features = meter.usage(session), plans.terms(session).plan.features
    usual = {
        "contact": caller.name,
        "starts_at": now.strftime(_AS_THE_BROWSER_WANTS),
        "ends_at": (now + _USUAL_WINDOW).strftime(_AS_THE_BROWSER_WANTS),
    }
    kept = (*_TERMS, "signed_off", "version")
    form = Form(usual | {name: sent.every(name) for name in kept if sent.every(name)})
    form.errors, form.status, form.headers = sent.errors, sent.status, sent.headers
    return render(
        request,
        "stress/review.html",
        status=form.status,
        form=form,
        key=sent.text("key") or uuid4(),
        agent=AgentOut.model_validate(proposal.agent),
        name=built_in.name_of(design.kind.suite),
        proposal=proposal,
        choices=choices_form.carried(sent),
        gaps=gaps_in(proposal.rulebook),
        actions=situations.by_action(proposal.cases, proposal.rulebook, now=now),
        permission=None if sent.every("environment") else permission,
        usage=usage,
        in_plan=design.kind.feature in features,
    )
