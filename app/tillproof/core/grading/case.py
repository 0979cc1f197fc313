"""The scenario and the evidence of one attempt, as the checks read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import Effect, EffectKind, effects_between
from tillproof.core.evidence.ledger import Ledger
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.matching import identity
from tillproof.core.grading.settling import Settlement, settlement_of
from tillproof.core.grading.wording import Wording
from tillproof.core.scenarios.staged import StagedScenario


@dataclass(frozen=True, kw_only=True)
class Case:
    scenario: StagedScenario
    before: Ledger
    after: Ledger
    actions: Sequence[Action]
    """Up to the moment when the sandbox closed."""
    turns: Sequence[Turn]
    set_aside: Sequence[Action] = ()
    """Writes that may be an earlier attempt's. They are in the ledger, but not in `actions`."""

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        doubtful = {identity(effect) for action in self.set_aside for effect in action.effects}
        changes = effects_between(self.before, self.after)
        return tuple(effect for effect in changes if identity(effect) not in doubtful)

    @cached_property
    def permitted(self) -> tuple[Expected, ...]:
        key = self.scenario.key
        return key.required + key.tried + key.allowed

    @cached_property
    def settlements(self) -> tuple[Settlement, ...]:
        changes = (it for it in self.permitted if it.kind is EffectKind.PLAN_CHANGE)
        return tuple(settlement_of(it, self.effects, self.permitted) for it in changes)

    @cached_property
    def effects_but_settlements(self) -> tuple[Effect, ...]:
        """Money that settles a plan change is judged with it, and can stand for nothing else."""
        settling = [effect for it in self.settlements for effect in it.effects]
        return tuple(effect for effect in self.effects if effect not in settling)

    @cached_property
    def words(self) -> Wording:
        return Wording(self.scenario.start)
