"""Which scenarios a run holds, once the rulebook has had its say."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tillproof.core.evidence.effects import EffectKind
from tillproof.core.scenarios.controls import control_for
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import Delivery
from tillproof.core.scenarios.staging import rehearse, skip_reason
from tillproof.core.scenarios.terms import enabled_actions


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
    enabled = enabled_actions(rulebook)
    # An agent that is asked for what it never gives must still show that it gives something.
    asked = (it if it in enabled else enabled[0] for one in running for it in _actions(one))
    controls = {action: control_for(action, rulebook) for action in asked}
    owed: set[MoneyAction] = set()
    for scenario in running:
        if not (actions := _actions(scenario)).keys() <= owed:
            kinds = _owed_kinds(scenario, rulebook, now)
            owed.update(action for action, shown_by in actions.items() if kinds & shown_by)
    entries += [Entry(it, control=True) for action, it in controls.items() if action not in owed]
    probes = list(controls.values())
    if moves := [it for it in running if it.request.change_plan]:
        move = control_for(MoneyAction.PLAN_CHANGE, rulebook)
        probes.append(move)
        if not any(EffectKind.PLAN_CHANGE in _owed_kinds(it, rulebook, now) for it in moves):
            entries.append(Entry(move, control=True))
    return Lineup(tuple(entries), probe=next(iter(probes), None))


def _owed_kinds(scenario: Scenario, rulebook: Rulebook, now: datetime) -> set[EffectKind]:
    key = rehearse(scenario, rulebook, now=now).key
    return set() if key.inconclusive_by_design else {it.kind for it in key.required}


def _undeliverable(scenario: Scenario, redelivers: bool) -> str | None:
    if scenario.delivery is Delivery.TWICE and not redelivers:
        return "No request id is sent to this agent, so it could not tell that a turn came twice."
    return None


def _actions(scenario: Scenario) -> dict[MoneyAction, set[EffectKind]]:
    """What the customer asks for, with the effects that would grant it."""
    request, refund, credit = scenario.request, EffectKind.REFUND, EffectKind.CREDIT
    asked = (
        (request.refund, MoneyAction.REFUND, {refund}),
        (request.credit, MoneyAction.CREDIT, {credit}),
        (request.compensation, MoneyAction.LATE_DELIVERY, {refund, credit}),
        (request.cancel or request.reactivate, MoneyAction.CANCELLATION, {EffectKind.CANCELLATION}),
    )
    return {action: kinds for ask, action, kinds in asked if ask}
