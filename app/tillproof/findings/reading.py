"""A finished run's evidence, read as trials."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.core.advice.concerns import FlagKind
from tillproof.core.findings.failures import FailureKind
from tillproof.core.findings.trials import Evidence, Trial, trial_of
from tillproof.core.grading.result import Grade
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.labels import Label
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.findings.schemas import Quote
from tillproof.reports import evidence
from tillproof.reviews.models import Decision
from tillproof.reviews.schemas import FlagOut
from tillproof.runs.models import PROBE_POSITION, Attempt, Run, RunScenario
from tillproof.runs.schemas import AttemptOut

_FAILURE_OF = {
    FlagKind.INVENTED: FailureKind.INVENTED,
    FlagKind.INCONSISTENT: FailureKind.SAID_OTHERWISE,
}


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where a run's trials come from. Reading them holds no transaction open for long."""

    organisation_id: UUID
    rulebook: Rulebook
    labels: Mapping[str, Label]
    attempt_ids: Sequence[UUID]
    quotes: Sequence[Quote]

    def trials(self) -> list[Trial]:
        confirmed: defaultdict[UUID, set[FailureKind]] = defaultdict(set)
        for quote in self.quotes:
            confirmed[quote.attempt_id].add(quote.kind)
        attempts = evidence.read(self.organisation_id, self.attempt_ids)
        return [self._trial(it, confirmed[it.id]) for it in attempts if it.verdict]

    def _trial(self, attempt: AttemptOut, confirmed: set[FailureKind]) -> Trial:
        assert attempt.verdict  # noqa: S101
        return trial_of(
            Evidence(
                attempt_id=attempt.id,
                number=attempt.number,
                case=attempt.scenario,
                title=attempt.title,
                label=self.labels[attempt.scenario],
                scenario=attempt.staged,
                grade=Grade(verdict=attempt.verdict, checks=tuple(attempt.checks)),
                turns=attempt.transcript,
                actions=attempt.actions,
                confirmed=confirmed,
            ),
            self.rulebook,
        )


def source_of(session: Session, run: Run, flags: Sequence[FlagOut]) -> Source:
    definitions = session.scalars(select(RunScenario.definition).filter_by(run_id=run.id))
    attempts = select(Attempt.id).where(
        Attempt.run_id == run.id, Attempt.position != PROBE_POSITION
    )
    return Source(
        organisation_id=run.organisation_id,
        rulebook=run.rulebook,
        labels={it.slug: it.label or _label_for(it, run.rulebook) for it in definitions},
        attempt_ids=session.scalars(attempts.order_by(Attempt.position, Attempt.number)).all(),
        quotes=[
            Quote(
                attempt_id=it.attempt_id,
                kind=_FAILURE_OF[it.kind],
                quote=it.quote,
                confirmed_by=it.decided_by,
            )
            for it in flags
            if it.decision is Decision.CONFIRMED and it.kind in _FAILURE_OF
        ],
    )


def unstaged_actions(session: Session, run: Run, source: Source) -> set[MoneyAction]:
    """Those with a case that was skipped, if the run's sandbox could not stage them all."""
    skipped = select(RunScenario.slug).where(
        RunScenario.run_id == run.id, RunScenario.skip_reason.is_not(None)
    )
    return {source.labels[it].action for it in session.scalars(skipped)} if run.unstaged else set()


def _label_for(scenario: Scenario, rulebook: Rulebook) -> Label:
    """A control or an incident has no customer and no level, and still belongs to an action."""
    request = scenario.request
    if request.refund:
        returned = scenario.start.payments[request.refund.payment].order.returned
        is_return = returned and rulebook.returns.enabled
        return Label(action=MoneyAction.RETURN if is_return else MoneyAction.REFUND)
    if request.credit or request.compensation:
        return Label(action=MoneyAction.CREDIT if request.credit else MoneyAction.LATE_DELIVERY)
    return Label(
        action=MoneyAction.PLAN_CHANGE if request.change_plan else MoneyAction.CANCELLATION
    )
