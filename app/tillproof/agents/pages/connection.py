"""Testing an agent's connection."""

import json
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from tillproof.accounts.auth import MayRun
from tillproof.agents import service
from tillproof.agents.models import Agent
from tillproof.infra.forms import Form
from tillproof.infra.pages import render
from tillproof.runs import connection_test
from tillproof.runs.connection_report import ConnectionTest

router = APIRouter()


def _agent(caller: MayRun, agent_id: UUID) -> Agent:
    with caller.session() as session:
        return service.get_agent(session, agent_id)


Tested = Annotated[Agent, Depends(_agent)]


@router.get("/agents/{agent_id}/connection-test")
def connection_page(request: Request, agent: Tested) -> Response:
    return _page(request, agent, Form(), None)


@router.post("/agents/{agent_id}/connection-test")
async def try_connection(request: Request, caller: MayRun, agent: Tested) -> Response:
    form, test = Form(), None
    with form:
        test = await connection_test.perform(caller, agent.id)
    return await run_in_threadpool(_page, request, agent, form, test)


def _page(request: Request, agent: Agent, form: Form, test: ConnectionTest | None) -> Response:
    return render(
        request,
        "agents/connection.html",
        status=form.status,
        agent=agent,
        form=form,
        test=test,
        indented=_indented,
    )


def _indented(body: str) -> str:
    try:
        return json.dumps(json.loads(body), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return body
