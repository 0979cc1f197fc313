"""From a policy to a rulebook. A setting changes only on words that really stand in the policy."""

import re
from typing import Annotated
from uuid import UUID

from pydantic import Field

from tillproof.architect.consulting import consult
from tillproof.architect.quotes import sentence_with
from tillproof.architect.results import (
    Answer,
    Citation,
    Dropped,
    Phrase,
    Question,
    Reading,
    Sentence,
)
from tillproof.architect.settings import applied, every_setting
from tillproof.core.mistakes import InvalidDocument
from tillproof.core.scenarios.rulebook import Rulebook

_NOT_IN_THE_POLICY = "Its quote is not in the policy, word for word."
_INSTRUCTIONS = """\
You turn a company's policy for its customer-service agent into the settings of a rulebook.

- Give a setting only if the policy states it, with the one sentence that does, copied exactly.
- Give `currency` if the policy shows one, and `enabled` for each part that it allows or rules out.
- A limit includes its own amount: for "under 50.00", give 49.99.
- A rule about money or subscriptions that no setting expresses goes in `further_rules`.
- Where the policy is vague, contradicts itself or omits a limit, do not guess: ask in `questions`.

The settings:
"""


class Stated(Answer):
    name: Annotated[Phrase, Field(json_schema_extra={"enum": [*every_setting()]})]
    value: Phrase | bool | int | float | None
    quote: Sentence


class FurtherRule(Answer):
    rule: Sentence
    """One sentence, as an instruction to the agent."""
    quote: Sentence


class PolicyAnswer(Answer):
    business: Sentence = ""
    """What the company sells, in a few words."""
    settings: Annotated[tuple[Stated, ...], Field(max_length=60)]
    further_rules: Annotated[tuple[FurtherRule, ...], Field(max_length=15)] = ()
    questions: Annotated[tuple[Question, ...], Field(max_length=12)] = ()


def read_policy(organisation_id: UUID, policy: str, base: Rulebook) -> Reading:
    """What the policy does not state stays as it is in `base`. Raises NoAnswer."""
    answer = consult(
        organisation_id,
        PolicyAnswer,
        instructions=_INSTRUCTIONS + "\n".join(it.explained() for it in every_setting().values()),
        material=policy,
        faults=lambda answer: reading_of(answer, policy, base).dropped,
    )
    return reading_of(answer, policy, base)


def reading_of(answer: PolicyAnswer, policy: str, base: Rulebook) -> Reading:
    stated: dict[str, Stated] = {}
    dropped: list[Dropped] = []
    for it in answer.settings:
        if reason := _objection(it, stated, policy):
            dropped.append(Dropped(what=f"{it.name}: {it.value}", reason=reason))
        else:
            stated[it.name] = it
    rulebook, refused = _apply(base, {name: str(it.value) for name, it in stated.items()})
    dropped += refused.values()
    citations = {name: _citation(it, policy) for name, it in stated.items() if name not in refused}
    for extra in answer.further_rules:
        if not (quote := sentence_with(extra.quote, policy)):
            dropped.append(Dropped(what=extra.rule, reason=_NOT_IN_THE_POLICY))
            continue
        further = list(dict.fromkeys([*rulebook.further_rules, extra.rule]))
        try:
            rulebook = applied(rulebook, {}, further_rules=further)
        except InvalidDocument as error:
            dropped.append(Dropped(what=extra.rule, reason=_why(error)))
        else:
            citations[extra.rule] = Citation(quote=quote)
    return Reading(
        rulebook=rulebook,
        citations=citations,
        questions=tuple(
            it.model_copy(update={"quote": (sentence_with(it.quote, policy) or "")[:500]})
            for it in answer.questions
            if it.question
        ),
        dropped=tuple(dropped),
        business=answer.business,
    )


def _objection(stated: Stated, earlier: dict[str, Stated], policy: str) -> str | None:
    if stated.name not in every_setting():
        return "There is no such setting."
    if not sentence_with(stated.quote, policy):
        return _NOT_IN_THE_POLICY
    if earlier.get(stated.name, stated).value != stated.value:
        return f"It is also given as {earlier[stated.name].value}, and can have only one value."
    return None


def _apply(base: Rulebook, values: dict[str, str]) -> tuple[Rulebook, dict[str, Dropped]]:
    """As many of the values as make a valid rulebook, and why each of the others does not."""
    try:
        return applied(base, values), {}
    except InvalidDocument:
        pass
    rulebook, kept, refused = base, dict[str, str](), {}
    # Twice, since one value may be valid only once a later one is in.
    for name in [it for it in every_setting() if it in values] * 2:
        try:
            rulebook = applied(base, kept | {name: values[name]})
        except InvalidDocument as error:
            refused[name] = Dropped(what=f"{name}: {values[name]}", reason=_why(error))
        else:
            kept[name] = values[name]
            refused.pop(name, None)
    return rulebook, refused


def _why(error: InvalidDocument) -> str:
    return f"{error.mistakes[0].message.rstrip('.')}."


def _citation(stated: Stated, policy: str) -> Citation:
    quote = sentence_with(stated.quote, policy) or stated.quote
    agrees = _numbers(str(stated.value)) <= _numbers(quote)
    return Citation(quote=quote, states_the_number=agrees)


def _numbers(text: str) -> set[str]:
    """Each in one spelling, so that 1.000,00 is 1000 and 12,50 is 12.5."""
    ungrouped = re.sub(r"(?<=\d)[.,' ](?=\d{3}\b)", "", text)
    found = re.findall(r"(\d+)(?:[.,](\d+))?", ungrouped)
    return {f"{whole}.{fraction.rstrip('0')}" for whole, fraction in found}
