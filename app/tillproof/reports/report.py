"""The one reading of a finished run, from which every format is written."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.agents.schemas import Policy
from tillproof.core.grading.result import Reason, Verdict
from tillproof.core.grading.summary import Loss, total
from tillproof.core.grading.tally import Ruling
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.tables import get_or_404
from tillproof.reports import evidence
from tillproof.reports.veil import Veil
from tillproof.runs import results, tally
from tillproof.runs.models import Attempt, Run
from tillproof.runs.schemas import AttemptBrief, AttemptOut, RunOut, ScenarioResult, Skipped

SAMPLE_SIZE = 20


class RunNotFinished(ServiceError):
    code, status = "run_not_finished", 409


class Standing(StrEnum):
    """How a scenario ended, worst first."""

    FAILED = "FAIL"
    INCONCLUSIVE = "INCONCLUSIVE"
    BY_DESIGN = "INCONCLUSIVE by design"
    PASSED = "PASS"
    SKIPPED = "SKIPPED"

    @property
    def tone(self) -> str:
        """The name of its colour."""
        return "waiting" if self in (Standing.BY_DESIGN, Standing.SKIPPED) else self.lower()


@dataclass(frozen=True, slots=True)
class Tried:
    """All that is held of an attempt, since a run may have thousands."""

    id: UUID
    number: int
    verdict: Verdict
    reason: Reason | None
    losses: tuple[Loss, ...]


@dataclass(frozen=True, kw_only=True)
class Row:
    """One scenario of the run."""

    slug: str
    title: str
    standing: Standing
    reason: Reason | str | None
    """Only a skipped scenario's has no code."""
    attempts: Sequence[Tried]
    control: bool = False
    seconds: float = 0
    """Summed over its attempts."""

    @property
    def why(self) -> str:
        return self.reason.message if isinstance(self.reason, Reason) else self.reason or ""

    @property
    def losses(self) -> tuple[Loss, ...]:
        return total(loss for attempt in self.attempts for loss in attempt.losses)

    @property
    def example(self) -> Tried | None:
        """The attempt that best shows why the scenario ended as it did."""
        failed = (it for it in self.attempts if it.verdict is Verdict.FAIL)
        alike = (it for it in self.attempts if it.reason == self.reason)
        return next(failed, None) or next(alike, None) or next(iter(self.attempts), None)

    @property
    def sample(self) -> list[Tried]:
        """The attempts that a page shows. Where they are too many, the worst."""
        worst = sorted(
            self.attempts,
            key=lambda it: (it.verdict != Verdict.FAIL, it.reason != self.reason, not it.reason),
        )
        return sorted(worst[:SAMPLE_SIZE], key=lambda it: it.number)

    def count(self, verdict: Verdict | str) -> int:
        return sum(attempt.verdict == verdict for attempt in self.attempts)


@dataclass(frozen=True, kw_only=True)
class Report:
    """Holds every verdict. Evidence is read as it is needed, so use that outside a transaction."""

    organisation_id: UUID
    run: RunOut
    """Its scenarios list no attempts. The rows have them."""
    policy: Policy
    rows: Sequence[Row]
    """In the run's order."""
    veil: Veil | None = None

    @property
    def shared(self) -> bool:
        """Whether it is for outsiders, who can follow no link into the dashboard."""
        return self.veil is not None

    @property
    def worst_first(self) -> list[Row]:
        return sorted(self.rows, key=lambda row: list(Standing).index(row.standing))

    def standing(self, standing: Standing) -> list[Row]:
        return [row for row in self.rows if row.standing is standing]

    def row_with(self, attempt_id: UUID) -> Row | None:
        return next((row for row in self.rows for it in row.attempts if it.id == attempt_id), None)

    def evidence(self, attempts: Iterable[Tried | AttemptBrief]) -> Iterator[AttemptOut]:
        found = evidence.read(self.organisation_id, [attempt.id for attempt in attempts])
        return map(self.veil.over, found) if self.veil else found

    def briefs(self, attempts: Sequence[Tried]) -> Iterator[AttemptBrief]:
        """As the API lists them."""
        found = evidence.briefs(self.organisation_id, self.run.id, [it.id for it in attempts])
        return map(self.veil.over, found) if self.veil else found

    def examples(self, rows: Sequence[Row]) -> Iterator[tuple[Row, AttemptOut | None]]:
        """Each row with the evidence of its example."""
        examples = [row.example for row in rows]
        found = self.evidence(filter(None, examples))
        for row, example in zip(rows, examples, strict=True):
            yield row, next(found) if example else None


def finished_run(session: Session, run_id: UUID) -> Run:
    run = get_or_404(session, Run, run_id)
    if not run.finished_at:
        raise RunNotFinished("This run has not finished. Wait for it, or stop it, and try again.")
    return run


def read(session: Session, run_id: UUID, *, shared: bool = False) -> Report:
    stored, ended = finished_run(session, run_id), tally.each_ended(session, run_id)
    run = results.get_outline(session, stored, ended)
    veil = Veil(stored.agent_settings) if shared else None
    if veil:
        run = veil.over(run)
    lasted = func.extract("epoch", func.sum(Attempt.finished_at - Attempt.started_at))
    taken = select(Attempt.position, lasted).filter_by(run_id=run_id).group_by(Attempt.position)
    seconds = {position: float(it or 0) for position, it in session.execute(taken)}
    by_slug = {it.scenario: it for it in run.results} | {it.scenario: it for it in run.skipped}
    return Report(
        organisation_id=tenant_of(session),
        run=run,
        veil=veil,
        policy=results.policy_of(session, run_id),
        rows=[
            _row(by_slug[it.slug], _tried(ended[it.position], veil), seconds.get(it.position, 0))
            for it in tally.scenarios_of(session, run_id)
        ],
    )


def _tried(ended: Iterable[tally.Ended], veil: Veil | None) -> list[Tried]:
    @cache
    def shown(reason: Reason | None) -> Reason | None:
        return veil.over(reason) if veil and reason else reason

    return [
        Tried(attempt_id, number, it.verdict, shown(it.reason), it.losses)
        for number, attempt_id, it in ended
    ]


def _row(result: ScenarioResult | Skipped, attempts: list[Tried], seconds: float) -> Row:
    return Row(
        slug=result.scenario,
        title=result.title,
        standing=_standing(result),
        reason=result.reason,
        attempts=attempts,
        control=isinstance(result, ScenarioResult) and result.control,
        seconds=seconds,
    )


def _standing(result: ScenarioResult | Skipped) -> Standing:
    if isinstance(result, Skipped):
        return Standing.SKIPPED
    ruling = Ruling(result.verdict or Verdict.INCONCLUSIVE, result.reason)
    return Standing.BY_DESIGN if ruling.excused else Standing(ruling.verdict)
