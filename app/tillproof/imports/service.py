"""Importing transcripts and an action log as a finished run."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.accounts.access import Caller
from tillproof.agents.models import Agent
from tillproof.billing.models import Feature
from tillproof.core.imports.cases import FixedCase
from tillproof.core.imports.grading import Graded, Understood, grade_files
from tillproof.core.imports.tables import CodePage, Table, read_table, text_of
from tillproof.core.imports.vocabulary import ACTIONS, TRANSCRIPTS, Layout
from tillproof.core.mistakes import InvalidDocument, Mistake
from tillproof.imports import case_sets, storing
from tillproof.imports.models import CaseSet
from tillproof.imports.schemas import ImportOptions, ImportOut
from tillproof.infra import live_keys, rate_limits
from tillproof.infra.errors import InvalidInput
from tillproof.infra.secrets import digest
from tillproof.runs import results
from tillproof.runs.reruns import AgentDeleted
from tillproof.runs.service import IdempotencyKeyReused, launched_with
from tillproof.stress.permissions import require_feature

_MISSING = {
    TRANSCRIPTS.file: "Add the transcripts",
    ACTIONS.file: "Add the action log. Verdicts rest on what the agent did, so it is required",
}


@dataclass(frozen=True)
class Files:
    transcripts: bytes | None
    actions: bytes | None


def preview(caller: Caller, case_set_id: UUID, files: Files, options: ImportOptions) -> Understood:
    """What an import would give. Nothing is stored or counted."""
    return _grade(caller, case_set_id, files, options)[1].understood


def import_files(
    caller: Caller,
    case_set_id: UUID,
    files: Files,
    options: ImportOptions,
    *,
    idempotency_key: str | None = None,
) -> ImportOut:
    """All or nothing, and counted as one run. The same key and files give the same run."""
    cases, graded = _grade(caller, case_set_id, files, options)
    sent = (it.hex() for it in (files.transcripts, files.actions) if it)
    request_hash = digest(" ".join([str(case_set_id), options.model_dump_json(), *sent]))
    with caller.session() as session:
        if (run := launched_with(session, idempotency_key)) is None:
            run = storing.store(
                session,
                _importable(session, case_set_id),
                cases,
                graded,
                version=options.version,
                idempotency_key=idempotency_key,
                request_hash=request_hash,
            )
        elif run.request_hash != request_hash:
            raise IdempotencyKeyReused(
                "This Idempotency-Key has already made a different run. Use a new key."
            )
        return ImportOut(understood=graded.understood, run=results.get_run_brief(session, run.id))


def _importable(session: Session, case_set_id: UUID) -> CaseSet:
    case_set = case_sets.get(session, case_set_id)
    require_feature(session, Feature.STRESS_TESTS)
    require_feature(session, case_set.plan.kind.feature)
    if session.get_one(Agent, case_set.agent_id).deleted_at:
        raise AgentDeleted(
            "These cases' agent has been deleted, so nothing can be imported for it."
        )
    return case_set


def _grade(
    caller: Caller, case_set_id: UUID, files: Files, options: ImportOptions
) -> tuple[Sequence[FixedCase], Graded]:
    rate_limits.spend_costly("imports and their previews", caller.organisation_id)
    live_keys.refuse_in(version=options.version)
    with caller.session() as session:
        cases = case_sets.cases_in(session, _importable(session, case_set_id))
    tables: list[Table] = []
    mistakes: list[Mistake] = []
    for sent in (
        (files.transcripts, TRANSCRIPTS, options.transcripts_encoding),
        (files.actions, ACTIONS, options.actions_encoding),
    ):
        try:
            tables.append(_table(*sent))
        except InvalidDocument as error:
            mistakes += error.mistakes
    if mistakes:
        raise InvalidInput(*mistakes)
    try:
        return cases, grade_files(cases, *tables)
    except InvalidDocument as error:
        raise InvalidInput(*error.mistakes) from None


def _table(data: bytes | None, layout: Layout, code_page: CodePage | None) -> Table:
    """A live key is looked for before any mistake could quote it, and again once unescaped."""
    if data is None:
        raise InvalidDocument(Mistake(layout.file, _MISSING[layout.file]))
    text = text_of(data, layout, code_page)
    for number, line in enumerate(text.split("\n"), start=1):
        if live_keys.holds_one(line):
            raise InvalidDocument(Mistake(layout.file, live_keys.REFUSAL, number))
    table = read_table(text, layout)
    for row in table.rows:
        if live_keys.holds_one(*row.cells.values()):
            raise table.refusal(live_keys.REFUSAL, row.line)
    return table
