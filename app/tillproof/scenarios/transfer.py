"""Own scenarios to and from files."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, partial
from uuid import UUID

from sqlalchemy.orm import Session
from starlette.responses import Response

from tillproof.core.documents import MOST_MISTAKES, InvalidDocument, Mistake, located
from tillproof.core.parsing import Document
from tillproof.core.scenarios import files
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.spelling import respell
from tillproof.infra import rate_limits
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput
from tillproof.infra.headers import download_headers
from tillproof.scenarios import listing, service
from tillproof.scenarios.errors import ScenarioArchived
from tillproof.scenarios.models import Origin, OwnScenario, State
from tillproof.scenarios.schemas import Export, FileFormat, Imported

_WRITERS = {FileFormat.YAML: files.to_yaml, FileFormat.JSON: files.to_json}


def only_document(data: bytes) -> Document:
    """Raises InvalidDocument unless the file holds exactly one scenario."""
    first, *more = files.scenario_documents(data)
    if more:
        message = "A second scenario starts here. To save several at once, import the file"
        raise InvalidDocument(*located([Mistake("", message)], more[0]))
    return first


def read_one(data: bytes, rulebook: Rulebook) -> Scenario:
    try:
        return files.scenario_in(only_document(data), rulebook, now=datetime.now(UTC))
    except InvalidDocument as error:
        raise InvalidInput(*error.mistakes) from None


def import_file(session: Session, data: bytes, *, agent_id: UUID | None = None) -> Imported:
    """Save each scenario under its slug. If this raises, the transaction must not be committed.

    Without `agent_id`, one that is already tied to an agent stays so, and is read by its rulebook.
    """
    rate_limits.spend_costly("imports of scenarios", tenant_of(session))
    try:
        documents = files.scenario_documents(data)
    except InvalidDocument as error:
        raise InvalidInput(*error.mistakes) from None
    importer = _Importer(session, agent_id)
    mistakes: list[Mistake] = []
    for written in documents:
        document = written
        try:
            document = respell(Scenario, written)
            importer.save(document)
        except (InvalidDocument, InvalidInput) as error:
            mistakes += located(error.mistakes, document)
        except ScenarioArchived as error:
            mistakes += located([Mistake("slug", str(error))], document)
        if len(mistakes) >= MOST_MISTAKES:
            break
    if mistakes:
        raise InvalidInput(*mistakes)
    outcomes = importer.outcomes.items()
    return Imported(**{name: listing.describe_all(session, rows) for name, rows in outcomes})


def download(session: Session, wanted: Export) -> Response:
    """The scenarios in order of slug, so that the same ones always give the same file."""
    rows = session.scalars(listing.matching(session, wanted).order_by(OwnScenario.slug)).all()
    if wanted.state is State.APPROVED:
        scenarios = list(service.approved(session, [own.slug for own in rows]).values())
    else:
        scenarios = listing.definitions(session, rows)
    name = f"{rows[0].slug if wanted.slug and rows else 'scenarios'}.{wanted.format}"
    return Response(
        _WRITERS[wanted.format](scenarios),
        media_type=f"application/{wanted.format}",
        headers=download_headers(name),
    )


class _Importer:
    def __init__(self, session: Session, agent_id: UUID | None) -> None:
        service.lock_library(session)
        self._session, self._agent_id = session, agent_id
        self._known = service.by_slug(session)
        self._rulebook_for = cache(partial(service.rulebook_for, session))
        self._seen: set[str] = set()
        self.outcomes: Mapping[str, list[OwnScenario]] = {it: [] for it in Imported.model_fields}

    def save(self, document: Document) -> None:
        """One that is unchanged is not checked again, so a newer rulebook cannot block the rest."""
        session, content, now = self._session, document.content, datetime.now(UTC)
        own = self._known.get(str(content.get("slug"))) if isinstance(content, dict) else None
        agent_id = self._agent_id or (own.agent_id if own else None)
        rulebook = self._rulebook_for(agent_id)
        scenario = files.well_formed(document, rulebook, now=now)
        if scenario.slug in self._seen:
            message = f"Another scenario in this file is called {scenario.slug} too"
            raise InvalidInput(Mistake("slug", message))
        self._seen.add(scenario.slug)
        if own is None:
            own = service.save_draft(session, scenario, agent_id=agent_id, origin=Origin.IMPORT)
            self.outcomes["created"].append(own)
        elif (service.get_version(session, own).definition, own.agent_id) == (scenario, agent_id):
            self.outcomes["unchanged"].append(own)
        else:
            files.scenario_in(document, rulebook, now=now)
            service.tie(session, own.id, agent_id)
            self.outcomes["changed"].append(service.edit(session, own.id, scenario))
