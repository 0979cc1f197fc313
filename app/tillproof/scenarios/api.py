from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request, Response

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.infra.paging import Page, Paging
from tillproof.runs.keeping import keep_as_scenario
from tillproof.scenarios import listing, service, transfer
from tillproof.scenarios.schemas import (
    Export,
    Imported,
    ScenarioFilters,
    ScenarioOut,
    VersionOut,
)

router = APIRouter(tags=["Own scenarios"])

_FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "In the scenario format, whose schema is at /api/v1/schemas/scenario.json.",
        "content": {
            media_type: {"schema": {"type": "object"}}
            for media_type in ("application/json", "application/yaml")
        },
    }
}
_REPLACING = "The version that you edited. If another has been saved since, the answer is 409."
_AGENT = "Tie it to this agent, under whose rulebook it is then checked."


class ScenarioQuery(Paging, ScenarioFilters):
    pass


async def _body(request: Request) -> bytes:
    return await request.body()


File = Annotated[bytes, Depends(_body)]
TiedTo = Annotated[UUID | None, Query(description=_AGENT)]


@router.get("/scenarios")
def list_scenarios(
    caller: KeyToRead, query: Annotated[ScenarioQuery, Query()]
) -> Page[ScenarioOut]:
    """The organisation's own scenarios, newest first."""
    with caller.session() as session:
        return listing.list_scenarios(session, query, query)


@router.post("/scenarios", status_code=201, openapi_extra=_FILE_BODY)
def create_scenario(caller: KeyToConfigure, data: File, agent_id: TiedTo = None) -> ScenarioOut:
    """Save a draft, from JSON or YAML. It runs once a person has approved it at its `url`."""
    with caller.session() as session:
        scenario = transfer.read_one(data, service.rulebook_for(session, agent_id))
        return listing.describe(session, service.save_draft(session, scenario, agent_id=agent_id))


@router.get("/scenarios/export", responses={200: {"content": {"application/yaml": {}}}})
def export_scenarios(caller: KeyToRead, query: Annotated[Export, Query()]) -> Response:
    """One file, which `import` reads back. With `state=approved` it holds the versions that run."""
    with caller.session() as session:
        return transfer.download(session, query)


@router.post("/scenarios/import", openapi_extra=_FILE_BODY)
def import_scenarios(
    caller: KeyToConfigure,
    data: File,
    agent_id: TiedTo = None,
    dry_run: Annotated[bool, Query(description="Say what would happen; save nothing.")] = False,
) -> Imported:
    """Save a file of scenarios as drafts, by slug: all of them, or none."""
    with caller.session() as session:
        imported = transfer.import_file(session, data, agent_id=agent_id)
        if dry_run:
            session.rollback()
        return imported


@router.get("/scenarios/{scenario_id}")
def get_scenario(caller: KeyToRead, scenario_id: UUID) -> ScenarioOut:
    with caller.session() as session:
        return listing.describe(session, service.get_scenario(session, scenario_id))


@router.put("/scenarios/{scenario_id}", openapi_extra=_FILE_BODY)
def edit_scenario(
    caller: KeyToConfigure,
    scenario_id: UUID,
    data: File,
    replacing: Annotated[int | None, Query(ge=1, description=_REPLACING)] = None,
    agent_id: TiedTo = None,
) -> ScenarioOut:
    """Save a new draft. The approved version keeps running until a person approves this one."""
    with caller.session() as session:
        own = service.get_scenario(session, scenario_id)
        if agent_id:
            service.tie(session, own.id, agent_id)
        scenario = transfer.read_one(data, service.rulebook_for(session, own.agent_id))
        service.edit(session, own.id, scenario, replacing=replacing)
        return listing.describe(session, own)


@router.get("/scenarios/{scenario_id}/versions")
def list_scenario_versions(caller: KeyToRead, scenario_id: UUID) -> Page[VersionOut]:
    """Every version, newest first."""
    with caller.session() as session:
        return Page(data=[listing.version_out(it) for it in listing.history(session, scenario_id)])


@router.post("/scenarios/{scenario_id}/archive")
def archive_scenario(caller: KeyToConfigure, scenario_id: UUID) -> ScenarioOut:
    """Stop it from running. A saved suite that holds it is refused until it is taken out."""
    with caller.session() as session:
        return listing.describe(session, service.archive(session, scenario_id))


@router.post("/scenarios/{scenario_id}/restore")
def restore_scenario(caller: KeyToConfigure, scenario_id: UUID) -> ScenarioOut:
    """Bring an archived scenario back, as a draft."""
    with caller.session() as session:
        return listing.describe(session, service.restore(session, scenario_id))


@router.post("/attempts/{attempt_id}/scenario", status_code=201)
def keep_attempt(caller: KeyToConfigure, attempt_id: UUID) -> ScenarioOut:
    """Save what an attempt ran as a draft of your own, tied to its agent."""
    with caller.session() as session:
        return listing.describe(session, keep_as_scenario(session, attempt_id))
