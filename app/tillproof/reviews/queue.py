"""The review queue: flags with what a person needs beside them to decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import exists, func, select, tuple_
from sqlalchemy.orm import Session, aliased

from tillproof.agents.models import Agent
from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.grading.result import Verdict
from tillproof.infra.paging import Paging, newest_first
from tillproof.reviews import service
from tillproof.reviews.exhibits import exhibits_of
from tillproof.reviews.models import Decision, Flag
from tillproof.reviews.schemas import FlagFilters
from tillproof.runs.models import Attempt, Run, RunScenario

_AROUND_CHARACTERS = 400
_RUNS_OFFERED = 50


@dataclass(frozen=True)
class Passage:
    """A quote in its reply, with the message that the reply answers."""

    message: str
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    flag: Flag
    identical: int
    """How many flags it stands for, itself included."""
    agent_name: str
    title: str
    verdict: Verdict | None
    passage: Passage
    ledger: list[str]
    policy: list[str]


def page_of(
    session: Session, filters: FlagFilters, paging: Paging
) -> tuple[list[Entry], str | None]:
    """One entry for each set of identical flags, unless the filter asks for the members of one."""
    query, twin = service.matching(session, filters), aliased(Flag)
    if not filters.like:
        an_older_twin = exists().where(
            twin.run_id == Flag.run_id,
            twin.likeness == Flag.likeness,
            twin.decision == Flag.decision,
            tuple_(twin.created_at, twin.id) < tuple_(Flag.created_at, Flag.id),
        )
        query = query.where(~an_older_twin)
    flags, cursor = newest_first(session, Flag, query, paging)
    return _entries(session, flags, {} if filters.like else _set_sizes(session, flags)), cursor


def counts(session: Session, filters: FlagFilters) -> dict[Decision, int]:
    """The flags in each state, under the other filters."""
    query = service.matching(session, filters.model_copy(update={"state": None}))
    counted = query.with_only_columns(Flag.decision, func.count()).group_by(Flag.decision)
    return dict.fromkeys(Decision, 0) | dict(session.execute(counted).all())


def runs_to_offer(session: Session, chosen: UUID | None) -> list[tuple[Run, str]]:
    """The newest runs that have flags, with their agents' names."""
    query = select(Run, Agent.name).join(Agent, Agent.id == Run.agent_id)
    query = query.where(exists().where(Flag.run_id == Run.id) | (Run.id == chosen))
    order = (Run.id == chosen).desc(), Run.created_at.desc()
    return [
        (run, name) for run, name in session.execute(query.order_by(*order).limit(_RUNS_OFFERED))
    ]


def _set_sizes(session: Session, flags: Sequence[Flag]) -> dict[UUID, int]:
    key = Flag.run_id, Flag.likeness, Flag.decision
    keys = {it.id: (it.run_id, it.likeness, it.decision) for it in flags}
    query = select(*key, func.count()).where(tuple_(*key).in_(keys.values())).group_by(*key)
    sizes = {tuple(row[:-1]): row[-1] for row in session.execute(query)}
    return {flag_id: sizes.get(it, 1) for flag_id, it in keys.items()}


def _entries(session: Session, flags: Sequence[Flag], sizes: dict[UUID, int]) -> list[Entry]:
    query = (
        select(Attempt, RunScenario.title, Agent.name)
        .join(
            RunScenario,
            (RunScenario.run_id == Attempt.run_id) & (RunScenario.position == Attempt.position),
        )
        .join(Run, Run.id == Attempt.run_id)
        .join(Agent, Agent.id == Run.agent_id)
        .where(Attempt.id.in_({it.attempt_id for it in flags}))
    )
    found = {row[0].id: row for row in session.execute(query)}
    exhibits = exhibits_of(session, [attempt for attempt, _, _ in found.values()])
    entries = []
    for flag in flags:
        (attempt, title, agent_name), exhibit = found[flag.attempt_id], exhibits[flag.attempt_id]
        entries.append(
            Entry(
                flag=flag,
                identical=sizes.get(flag.id, 1),
                agent_name=agent_name,
                title=title,
                verdict=attempt.grade.verdict if attempt.grade else None,
                passage=_passage(flag, exhibit),
                ledger=exhibit.ledger_in_words(),
                policy=exhibit.policy.splitlines(),
            )
        )
    return entries


def _passage(flag: Flag, exhibit: Exhibit) -> Passage:
    for turn, reply in exhibit.replies():
        before, quote, after = reply.partition(flag.quote)
        if quote and (turn.conversation, turn.number) == (flag.conversation, flag.turn):
            if len(before) > _AROUND_CHARACTERS:
                before = f"…{before[-_AROUND_CHARACTERS:]}"
            if len(after) > _AROUND_CHARACTERS:
                after = f"{after[:_AROUND_CHARACTERS]}…"
            return Passage(turn.message, before, after)
    return Passage("", "", "")
