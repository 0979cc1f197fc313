"""The forms that launch a run: a new one, or a repeat."""

import json
import shlex
from uuid import UUID, uuid4

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayRun
from tillproof.accounts.models import Scope
from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentOut, Policy
from tillproof.billing import meter
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.catalogue import DEFAULT_SUITE
from tillproof.inference.service import is_set_up
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, NotFound
from tillproof.infra.fields import Input, Label
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.secrets import digest
from tillproof.runs import dispatch, reruns, results, service
from tillproof.runs.models import Run
from tillproof.runs.schemas import DEFAULT_ATTEMPTS, Estimate, NewRun, Repeat, Rerun
from tillproof.suites import built_in, choices
from tillproof.suites import service as suites
from tillproof.suites.schemas import NewSuite

router = APIRouter()
# Stands for the template picker among the suites. No slug can be this.
_PICKER = "*"
_AGENT_GONE = "That agent is not here; choose another"
_LAUNCH_FIELDS = ("agent", "suite", "scenarios", "save_as", "attempts", "version", "model_voice")


class _Extras(Input):
    agent: UUID
    save_as: Label | None = None


@router.get("/runs/new")
def new_run_page(request: Request, caller: MayRun, form: Submitted) -> Response:
    return _new_run_page(request, caller, form)


@router.post("/runs/new")
def launch_run(request: Request, caller: MayRun, form: Submitted) -> Response:
    run = None
    if not (form.checked("estimate") or _suite(form) in built_in.GENERATED):
        with form, caller.session() as session:
            key = form_key(form, *_LAUNCH_FIELDS)
            run = service.launched_with(session, key) or _launch(session, caller, form, key)
    return started(run) if run else _new_run_page(request, caller, form)


@router.get("/runs/{run_id}/rerun")
def rerun_page(request: Request, caller: MayRun, run_id: UUID, form: Submitted) -> Response:
    return _rerun_page(request, caller, run_id, form)


@router.post("/runs/{run_id}/rerun")
def rerun(request: Request, caller: MayRun, run_id: UUID, form: Submitted) -> Response:
    run = None
    with form, caller.session() as session:
        reruns.require_repeatable(session, run_id)
        cleared = form.every("version") and not form.text("version").strip()
        wanted = form.parse(Rerun, relay=False, **({"version": None} if cleared else {}))
        key = form_key(form, *Rerun.model_fields)
        run = reruns.launch(session, run_id, wanted, idempotency_key=key)
    return started(run) if run else _rerun_page(request, caller, run_id, form)


def started(run: Run) -> Response:
    dispatch.wake()
    return redirect(f"/runs/{run.id}")


def form_key(form: Form, *fields: str) -> str | None:
    """The same form with the same choices is one run. Going back and choosing anew is another."""
    if not form.text("key"):
        return None
    sent = json.dumps([form.every(name) for name in ("key", *fields)])
    return f"form-{digest(sent).hex()}"


def _new_run(form: Form, agent_id: UUID) -> NewRun:
    given = {"agent_id": agent_id, "relay": False}
    if _suite(form) == _PICKER:
        return form.parse(NewRun, **given, suite=None, scenarios=form.every("scenarios"))
    return form.parse(NewRun, **given, scenarios=None)


def _suite(form: Form) -> str:
    return form.text("suite") or (_PICKER if form.every("scenarios") else DEFAULT_SUITE)


def _launch(session: Session, caller: Caller, form: Form, key: str | None) -> Run:
    extras = form.parse(_Extras)
    try:
        agent = agents.get_agent(session, extras.agent)
    except NotFound:
        raise InvalidInput(Mistake("agent", _AGENT_GONE)) from None
    new = _new_run(form, agent.id)
    if not agent.rulebook_confirmed:
        if form.text("confirmed") != f"{agent.id} {agent.rulebook_version}":
            raise InvalidInput(Mistake("confirmed", "Read the rulebook, then confirm or edit it"))
        caller.require(Scope.CONFIGURE)
        agents.confirm_rulebook(session, agent.id, version=agent.rulebook_version)
    if new.scenarios and extras.save_as:
        caller.require(Scope.CONFIGURE)
        try:
            suite = suites.create_suite(
                session, NewSuite(name=extras.save_as, scenarios=new.scenarios)
            )
        except suites.SuiteTaken as taken:
            raise InvalidInput(Mistake("save_as", str(taken))) from None
        new = new.model_copy(update={"suite": suite.slug, "scenarios": None})
    return service.launch(session, new, idempotency_key=key)


def _new_run_page(request: Request, caller: Caller, sent: Form) -> Response:
    with caller.session() as session:
        known = _agents_last_run_first(session)
        if not known:
            return render(request, "runs/no_agent.html", status=sent.status)
        agent = next((it for it in known if str(it.id) == sent.text("agent")), known[0])
        if request.method == "POST" and _suite(sent) in built_in.GENERATED:
            return redirect(f"/agents/{agent.id}/stress?suite={_suite(sent)}")
        usage = meter.usage(session)
        form = _filled(sent, agent=agent.id, suite=_suite(sent))
        estimate, obstacles = _estimate(session, form, agent.id)
        if not sent.every("attempts"):
            room = usage.conversations_per_run // max(1, estimate.scenarios if estimate else 1)
            form = _filled(form, attempts=max(1, min(DEFAULT_ATTEMPTS, room)))
            estimate, obstacles = _estimate(session, form, agent.id)
        policy = Policy(rules=agents.current_rulebook(session, agent).rules)
        has_model = is_set_up(session)
        all_suites = suites.list_suites(session)
        groups = choices.groups(session, keeping=form.every("scenarios"))
    if sent.text("agent") not in ("", str(agent.id)):
        form.errors.setdefault("agent", _AGENT_GONE)
    if form.text("suite") not in (_PICKER, *(suite.slug for suite in all_suites)):
        form.errors["suite"] = "That suite is not here; choose another"
    if form.errors:
        form.errors.setdefault("", "No run was started. Correct what is marked first.")
    return render(
        request,
        "runs/new.html",
        status=form.status,
        form=form,
        key=sent.text("key") or uuid4(),
        agents=sorted(((it.id, _label(it)) for it in known), key=lambda it: it[1].casefold()),
        relay_command=_relay_command(agent),
        agent=AgentOut.model_validate(agent),
        policy=policy,
        suites=all_suites,
        picker=_PICKER,
        generated=_suite(form) in built_in.GENERATED,
        groups=groups,
        estimate=estimate,
        obstacles=obstacles,
        has_model=has_model,
        usage=usage,
    )


def _label(agent: Agent) -> str:
    return f"{agent.name} (relay only)" if agent.relay_only else agent.name


def _relay_command(agent: Agent) -> str | None:
    """What to type in place of pressing Start, for an agent that the server cannot reach."""
    words = ["tillproof", "run", "--agent", agent.name, "--relay", agent.url]
    return shlex.join(words) if agent.relay_only else None


def _filled(sent: Form, **values: object) -> Form:
    kept = {name: sent.every(name) for name in (*_LAUNCH_FIELDS, "confirmed", "repeat")}
    form = Form(kept | values)
    form.errors, form.status = sent.errors, sent.status
    return form


def _estimate(session: Session, form: Form, agent_id: UUID) -> tuple[Estimate | None, list[str]]:
    """None while the choices do not make a run, with whatever keeps a chosen scenario out."""
    if _suite(form) in built_in.GENERATED:
        return None, []
    try:
        return service.estimate(session, _new_run(_filled(form, version=None), agent_id)), []
    except ValidationError:
        return None, []
    except InvalidInput as error:
        return None, [mistake.message for mistake in error.mistakes]


def _agents_last_run_first(session: Session) -> list[Agent]:
    """Adding an agent counts as a run of it, since that is most likely the one that is wanted.

    Those that need a relay come last, since they cannot be launched from here.
    """
    last_run = select(func.max(Run.created_at)).where(Run.agent_id == Agent.id).scalar_subquery()
    query = select(Agent).filter_by(organisation_id=tenant_of(session), deleted_at=None)
    latest_first = func.coalesce(last_run, Agent.created_at).desc()
    return list(session.scalars(query.order_by(Agent.relay_only, latest_first)))


def _rerun_page(request: Request, caller: Caller, run_id: UUID, sent: Form) -> Response:
    with caller.session() as session:
        reruns.require_repeatable(session, run_id)
        run = results.get_run(session, run_id)
        relay_command = _relay_command(session.get_one(Agent, run.agent_id))
        usage = meter.usage(session)
    sizes = {repeat: len(reruns.repeated(run, repeat)) for repeat in Repeat}
    defaults = {
        "repeat": next((repeat for repeat in Repeat if sizes[repeat]), Repeat.ALL),
        "attempts": run.attempts,
        "version": run.version,
    }
    form = _filled(sent, **{name: it for name, it in defaults.items() if not sent.every(name)})
    return render(
        request,
        "runs/rerun.html",
        status=form.status,
        form=form,
        key=sent.text("key") or uuid4(),
        run=run,
        sizes=sizes,
        relay_command=relay_command,
        usage=usage,
    )
