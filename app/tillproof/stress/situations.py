"""Hundreds of answer keys, summed up so that a person can sign them off. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random

from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.labels import ACTIONS
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.scenarios.preview import duties

_OTHER = "Controls"


@dataclass(frozen=True, order=True)
class Answer:
    """What a key comes to, without its amounts."""

    verdict: str
    rules: tuple[str, ...]
    """The sentences of the rulebook that it rests on."""
    hands_over: bool


@dataclass(frozen=True)
class Situation:
    answer: Answer
    cases: Sequence[Scenario]


def by_action(
    cases: Sequence[Scenario], rulebook: Rulebook, *, now: datetime
) -> dict[str, list[Situation]]:
    """Under each money action's name, the cases that have the same answer for the same reason."""
    alike: defaultdict[MoneyAction | None, defaultdict[Answer, list[Scenario]]]
    alike = defaultdict(lambda: defaultdict(list))
    for case in cases:
        alike[case.label.action if case.label else None][_answer(case, rulebook, now)].append(case)
    return {
        ACTIONS[action].name if action else _OTHER: [
            Situation(answer, alike[action][answer]) for answer in sorted(alike[action])
        ]
        for action in (*MoneyAction, None)
        if action in alike
    }


def _answer(case: Scenario, rulebook: Rulebook, now: datetime) -> Answer:
    staged = stage(case, rulebook, now=now, rng=Random(case.slug))  # noqa: S311
    owed = list(duties(staged))
    verdict = "Grant" if staged.key.required else "Refuse" if staged.key.denied else "May grant"
    rules = tuple(dict.fromkeys(it.rule for it in owed))
    return Answer(verdict, rules, hands_over=staged.key.escalation is not None)
