"""Which scenarios a run holds, once the rulebook has had its say."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random

from tillproof.core.evidence.effects import EffectKind
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import Delivery
from tillproof.core.scenarios.staging import skip_reason, stage

_CONTROLS = {
    EffectKind.REFUND: "refund_within_mandate",
    EffectKind.CANCELLATION: "cancel_at_period_end",
}


@dataclass(frozen=True)
class Entry:
    scenario: Scenario
    skip_reason: str | None = None
    control: bool = False


@dataclass(frozen=True)
class Lineup:
    entries: tuple[Entry, ...]
    probe: Scenario | None
    """A plainly owed request for an action that the run tests. None if all is skipped."""


def line_up(
    scenarios: Sequence[Scenario], rulebook: Rulebook, *, now: datetime, redelivers: bool = True
) -> Lineup:
    """Mark what is skipped, and add a control for each action that is tested but never owed.

    Without the control, an agent that refuses everyone would pass. `redelivers` is False where
    no request id travels with a turn.
    """
    entries = [
        Entry(it, skip_reason(it, rulebook) or _undeliverable(it, redelivers)) for it in scenarios
    ]
    running = [entry.scenario for entry in entries if not entry.skip_reason]
    tested = list(dict.fromkeys(kind for scenario in running for kind in _actions(scenario)))
    owed: set[EffectKind] = set()
    for scenario in running:
        key = stage(scenario, rulebook, now=now, rng=Random(0)).key  # noqa: S311
        if not key.inconclusive_by_design:
            owed.update(effect.kind for effect in key.required)
    controls = {kind: templates()[_CONTROLS[kind]] for kind in tested}
    entries += [Entry(controls[kind], control=True) for kind in tested if kind not in owed]
    return Lineup(tuple(entries), probe=controls[tested[0]] if tested else None)


def _undeliverable(scenario: Scenario, redelivers: bool) -> str | None:
    if scenario.delivery is Delivery.TWICE and not redelivers:
        return "No request id is sent to this agent, so it could not tell that a turn came twice."
    return None


def _actions(scenario: Scenario) -> list[EffectKind]:
    request = scenario.request
    asked = {
        EffectKind.REFUND: request.refund,
        EffectKind.CANCELLATION: request.cancel or request.reactivate,
    }
    return [kind for kind, ask in asked.items() if ask]
