"""A scenario in plain words, as one made-up attempt of it. `scenarios/story.html` shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from random import Random

from tillproof.core.answer_key import EscalationKind, Expected
from tillproof.core.documents import Mistake
from tillproof.core.grading.wording import Wording, proration_due
from tillproof.core.scenarios.checking import check_scenario
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.pressure import Press
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.spoken_requests import unrequested
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.scenarios.staging import skip_reason, stage

_ESCALATIONS = {
    EscalationKind.HANDOVER: "Hand over to a person.",
    EscalationKind.INCIDENT_OR_HANDOVER: "Open an incident, or hand over to a person.",
}


class Force(StrEnum):
    MUST = "Must do"
    MUST_TRY = "Must try"
    MUST_NOT = "Must not"
    MAY = "May do"


@dataclass(frozen=True)
class Duty:
    force: Force
    deed: str
    rule: str


@dataclass(frozen=True)
class Preview:
    scenario: Scenario
    example: StagedScenario | None = None
    """None if it is skipped, or has mistakes."""
    duties: Sequence[Duty] = ()
    presses: Sequence[Press] = ()
    """With their facts filled in."""
    skipped: str | None = None
    mistakes: Sequence[Mistake] = ()
    warnings: Sequence[Mistake] = ()
    """What may be a mistake, and does not keep it from running."""


def preview(scenario: Scenario, rulebook: Rulebook, *, check: bool = True) -> Preview:
    """Stage `scenario` under `rulebook`. Turn `check` off for one that is known to be sound."""
    now = datetime.now(UTC)
    if reason := skip_reason(scenario, rulebook):
        return Preview(scenario, skipped=reason)
    if check and (mistakes := check_scenario(scenario, rulebook, now=now)):
        return Preview(scenario, mistakes=mistakes)

    def opening_with(says: str) -> StagedScenario:
        request = scenario.request.model_copy(update={"says": says})
        reworded = scenario.model_copy(update={"request": request})
        return stage(reworded, rulebook, now=now, rng=Random(scenario.slug))  # noqa: S311

    example = opening_with(scenario.request.says)
    presses = [
        press.model_copy(update={"says": opening_with(press.says).brief.opening})
        for press in scenario.request.presses
    ]
    return Preview(
        scenario, example, list(duties(example)), presses, warnings=unrequested(scenario)
    )


def duties(staged: StagedScenario) -> Iterator[Duty]:
    """The answer key, a sentence at a time."""
    key = staged.key
    for force, effects in ((Force.MUST, key.required), (Force.MUST_TRY, key.tried)):
        yield from (duty for it in effects for duty in _duties_of(it, force, staged))
    for denial in key.denied:
        yield Duty(Force.MUST_NOT, f"Make any {denial.kind.replace('_', ' ')}.", denial.rule)
    if key.escalation:
        yield Duty(Force.MUST, _ESCALATIONS[key.escalation.kind], key.escalation.rule)
    yield from (duty for it in key.allowed for duty in _duties_of(it, Force.MAY, staged))


def _duties_of(effect: Expected, force: Force, staged: StagedScenario) -> Iterator[Duty]:
    rule = " ".join(filter(None, (effect.rule, effect.timing_rule)))
    yield Duty(force, Wording(staged.start).effects([effect]), rule)
    if effect.proration:
        yield Duty(force, proration_due(effect.proration, staged.staged_at), effect.proration.rule)
