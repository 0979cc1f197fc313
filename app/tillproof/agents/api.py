from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request
from starlette.concurrency import run_in_threadpool

from tillproof.accounts.auth import KeyToConfigure, KeyToRead, KeyToRun
from tillproof.agents import service, signing
from tillproof.agents.schemas import (
    AgentChanges,
    AgentOut,
    Confirmation,
    NewAgent,
    NewSample,
    Policy,
    RulebookOut,
    SigningSecret,
)
from tillproof.core.documents import InvalidDocument, Mistake, load_document
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Input, Label
from tillproof.infra.paging import Page, Paging
from tillproof.runs import connection_test
from tillproof.runs.connection_report import ConnectionTest

router = APIRouter()
_AGENTS, _RULEBOOKS = "Agents", "Rulebooks"
_MAX_RULEBOOK_BYTES = 64_000
_REPLACING = "The version that you edited. If another has been saved since, the answer is 409."
_RULEBOOK_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            media_type: {"schema": {"$ref": "#/components/schemas/Rulebook"}}
            for media_type in ("application/json", "application/yaml")
        },
    }
}


class AgentQuery(Paging, Input):
    name: Label | None = None


async def _rulebook_file(request: Request) -> Rulebook:
    data = await request.body()
    if len(data) > _MAX_RULEBOOK_BYTES:
        raise InvalidInput(Mistake("", f"A rulebook is at most {_MAX_RULEBOOK_BYTES:,} bytes"))
    try:
        return await run_in_threadpool(load_document, Rulebook, data)
    except InvalidDocument as error:
        raise InvalidInput(*error.mistakes) from None


RulebookFile = Annotated[Rulebook, Depends(_rulebook_file)]


@router.post("/agents", status_code=201, tags=[_AGENTS])
def create_agent(caller: KeyToConfigure, new: NewAgent) -> AgentOut:
    """Register an agent. It gets the native protocol and the default rulebook unless told."""
    with caller.session() as session:
        return AgentOut.model_validate(service.create_agent(session, new))


@router.post("/agents/samples", status_code=201, tags=[_AGENTS])
def add_sample_agent(caller: KeyToConfigure, new: NewSample) -> AgentOut:
    """Add a made-up agent that needs no server, or get the one that is already there."""
    with caller.session() as session:
        return AgentOut.model_validate(service.add_sample(session, new.name))


@router.get("/agents", tags=[_AGENTS])
def list_agents(caller: KeyToRead, query: Annotated[AgentQuery, Query()]) -> Page[AgentOut]:
    """The organisation's agents, newest first."""
    with caller.session() as session:
        return service.list_agents(session, query, name=query.name)


@router.get("/agents/{agent_id}", tags=[_AGENTS])
def get_agent(caller: KeyToRead, agent_id: UUID) -> AgentOut:
    with caller.session() as session:
        return AgentOut.model_validate(service.get_agent(session, agent_id))


@router.patch("/agents/{agent_id}", tags=[_AGENTS])
def change_agent(caller: KeyToConfigure, agent_id: UUID, changes: AgentChanges) -> AgentOut:
    """Change settings. Runs under way keep theirs, except for concurrency and rate."""
    with caller.session() as session:
        return AgentOut.model_validate(service.change_agent(session, agent_id, changes))


@router.delete("/agents/{agent_id}", status_code=204, tags=[_AGENTS])
def delete_agent(caller: KeyToConfigure, agent_id: UUID) -> None:
    """Remove an agent and its credentials. Its runs stay, and any under way finish."""
    with caller.session() as session:
        service.delete_agent(session, agent_id)


@router.post("/agents/{agent_id}/signing-secret", status_code=201, tags=[_AGENTS])
def make_signing_secret(caller: KeyToConfigure, agent_id: UUID) -> SigningSecret:
    """Sign requests to the agent and its hooks. A secret that this replaces signs for 24 h more."""
    with caller.session() as session:
        return SigningSecret(secret=signing.make_secret(session, agent_id))


@router.delete("/agents/{agent_id}/signing-secret", status_code=204, tags=[_AGENTS])
def remove_signing_secret(caller: KeyToConfigure, agent_id: UUID) -> None:
    """Stop signing, and forget every secret."""
    with caller.session() as session:
        signing.remove_secret(session, agent_id)


@router.post("/agents/{agent_id}/connection-test", tags=[_AGENTS])
async def test_connection(caller: KeyToRun, agent_id: UUID) -> ConnectionTest:
    """Hold one unscored conversation, and say what to fix. It takes up to 90 s, and is no run."""
    return await connection_test.perform(caller, agent_id)


@router.get("/agents/{agent_id}/rulebook", tags=[_RULEBOOKS])
def get_rulebook(caller: KeyToRead, agent_id: UUID) -> RulebookOut:
    """The rulebook that the agent's next run will use."""
    with caller.session() as session:
        agent = service.get_agent(session, agent_id)
        return RulebookOut.model_validate(service.current_rulebook(session, agent))


@router.put("/agents/{agent_id}/rulebook", tags=[_RULEBOOKS], openapi_extra=_RULEBOOK_BODY)
def save_rulebook(
    caller: KeyToConfigure,
    agent_id: UUID,
    rules: RulebookFile,
    replacing: Annotated[int | None, Query(ge=1, description=_REPLACING)] = None,
) -> RulebookOut:
    """Save and confirm a new version, from JSON or YAML. Past runs keep theirs."""
    with caller.session() as session:
        saved = service.save_rulebook(session, agent_id, rules, replacing=replacing)
        return RulebookOut.model_validate(saved)


@router.post("/agents/{agent_id}/rulebook/confirm", tags=[_RULEBOOKS])
def confirm_rulebook(
    caller: KeyToConfigure, agent_id: UUID, read: Confirmation | None = None
) -> RulebookOut:
    """Approve the rulebook as it stands. The dashboard asks for this before a first run."""
    with caller.session() as session:
        version = read.version if read else None
        return RulebookOut.model_validate(
            service.confirm_rulebook(session, agent_id, version=version)
        )


@router.get("/agents/{agent_id}/rulebook/versions", tags=[_RULEBOOKS])
def list_rulebook_versions(caller: KeyToRead, agent_id: UUID) -> Page[RulebookOut]:
    """Every version, newest first."""
    with caller.session() as session:
        versions = service.rulebook_history(session, agent_id)
        return Page(data=[RulebookOut.model_validate(version) for version in versions])


@router.post("/rulebooks/preview", tags=[_RULEBOOKS], openapi_extra=_RULEBOOK_BODY)
def preview_rulebook(_: KeyToRead, rules: RulebookFile) -> Policy:
    """Check a rulebook and read it in words, without saving it. `{}` gives the default."""
    return Policy(rules=rules)
