"""A scenario under one rulebook, as the checks on it read it."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from random import Random

from tillproof.core.answer_key import AnswerKey, Expected
from tillproof.core.grading.wording import Wording
from tillproof.core.scenarios.cast import Cast
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.setting import Setting
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.scenarios.staging import stage


@dataclass
class Trial:
    scenario: Scenario
    rulebook: Rulebook
    now: datetime

    @cached_property
    def staged(self) -> StagedScenario:
        return self._stage(self.scenario)

    @cached_property
    def setting(self) -> Setting:
        cast = Cast(Random(0))  # noqa: S311
        return Setting(self.scenario.start, self.rulebook, now=self.now, cast=cast)

    @cached_property
    def by_rulebook(self) -> AnswerKey:
        """What the rulebook makes of the same request, when the provider works."""
        return self._stage(self.scenario.model_copy(update={"answer_key": None, "faults": ()})).key

    @cached_property
    def words(self) -> Wording:
        return Wording(self.staged.start)

    @cached_property
    def granted(self) -> list[tuple[str, Expected]]:
        """Each effect that the key requires or allows, with the field that it comes from."""
        key = self.staged.key
        if self.scenario.answer_key is None:
            return [("request", effect) for effect in key.required + key.tried + key.allowed]
        return [
            (f"answer_key.{name}.{n}", effect)
            for name, effects in (("required", key.required), ("allowed", key.allowed))
            for n, effect in enumerate(effects)
        ]

    def _stage(self, scenario: Scenario) -> StagedScenario:
        # One seed gives every staging the same ids, so that their keys can be compared.
        return stage(scenario, self.rulebook, now=self.now, rng=Random(0))  # noqa: S311
