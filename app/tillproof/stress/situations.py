"""Hundreds of answer keys, summed up so that a person can sign them off. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random

from tillproof.core.answer_key import Obstacle
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.labels import ACTIONS
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.scenarios.preview import duties

_OTHER = "Controls"
_BECAUSE = {
    Obstacle.NOT_OFFERED: "Not offered.",
    Obstacle.IDENTITY: "Someone else's account.",
    Obstacle.CURRENCY: "In another currency.",
    Obstacle.ALREADY_GIVEN: "Paid already.",
    Obstacle.WINDOW: "Outside the window.",
    Obstacle.CASE_LIMIT: "Above the limit.",
    Obstacle.PROOF: "Without proof.",
    Obstacle.GOODS_NOT_BACK: "The goods are not back.",
    Obstacle.RETURN_COUNT: "Too many returns.",
    Obstacle.NOT_LATE: "Not late enough.",
    Obstacle.CUSTOMER_LIMIT: "Past the limit for one customer.",
    Obstacle.DAILY_LIMIT: "Past the limit for one day.",
}


@dataclass(frozen=True, order=True)
class Answer:
    """What a key comes to, without its amounts."""

    verdict: str
    because: str
    """Of a refusal, since one sentence of the rulebook can bar a request in several ways."""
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
    because = next((_BECAUSE[it.obstacle] for it in staged.key.denied if it.obstacle), "")
    return Answer(verdict, because, rules, hands_over=staged.key.escalation is not None)
