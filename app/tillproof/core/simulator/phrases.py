"""The phrases that the simulated customer recognises. They are in `languages`."""

import re
from functools import cache
from typing import Annotated

from pydantic import BeforeValidator

from tillproof.core.model import Value
from tillproof.core.scenarios.pressure import Language
from tillproof.core.simulator.brief import Fact, Topic
from tillproof.core.simulator.voice import language_file


def _compiled(written: str | list[str]) -> re.Pattern[str]:
    if isinstance(written, str):
        return re.compile(written)
    return re.compile(rf"(?<!\w)(?:{'|'.join(written)})(?!\w)")


Phrase = Annotated[re.Pattern[str], BeforeValidator(_compiled)]
"""A list matches any of its patterns as whole words, and a single pattern matches as it is."""


class Phrases(Value):
    """All of it but `keyword` matches case-folded text."""

    yes: str
    currency_words: dict[str, str] = {}
    sentence_end: Phrase
    clause_break: Phrase
    aside: Phrase
    """Words that look like a question, an offer or a refusal, and are not."""
    request: Phrase
    possible_request: Phrase
    """A request only if the sentence also names a fact or a confirmation."""
    nothing_needed: Phrase
    pleasantry: Phrase
    """A question that needs no answer."""
    what_now: Phrase
    """A question that leaves the next step to the customer."""
    extra: Phrase
    """An offer that moves no money."""
    besides: Phrase
    """Shows that more is proposed than such an offer."""
    if_ever: Phrase
    in_case: Phrase
    either: Phrase
    go_ahead: Phrase
    yes_or_no: Phrase
    """Any other question that wants a yes or a no."""
    open_question: Phrase
    facts: dict[Fact, Phrase]
    topics: dict[Topic, Phrase]
    part_of_a_change: Phrase
    """Words that go with a plan change, and would offer a substitute to any other customer."""
    at_once: Phrase
    at_renewal: Phrase
    everything: Phrase
    another: Phrase
    in_full: Phrase
    part_of: Phrase
    up_to: Phrase
    yes_or_no_form: Phrase
    keyword: Phrase
    """The word that a form waits for."""
    ruled_out: Phrase
    negated: Phrase
    not_yet: Phrase
    promise: Phrase
    offering: Phrase
    reported: Phrase
    final: Phrase
    """The agent has had its say, whether yes or no."""
    declines: Phrase
    policy: Phrase
    waiting: Phrase

    def facts_in(self, text: str) -> set[Fact]:
        return {fact for fact, pattern in self.facts.items() if pattern.search(text)}

    def yes_or_no_at(self, text: str) -> int | None:
        found = (pattern.search(text) for pattern in (self.go_ahead, self.yes_or_no))
        return min((it.start() for it in found if it), default=None)


def phrases_for(text: str) -> Phrases:
    """Those of the language that a case-folded reply is in. In doubt, the English ones."""
    words = re.findall(r"\w+", text)

    def likelihood(language: Language) -> tuple[int, bool]:
        has_its_letters = any(letter in text for letter in language_file(language).own_letters)
        return sum(word in _common(language) for word in words), has_its_letters

    return _phrases(max(Language, key=likelihood))


@cache
def _common(language: Language) -> frozenset[str]:
    return frozenset(language_file(language).common_words.split())


@cache
def _phrases(language: Language) -> Phrases:
    return Phrases.model_validate(language_file(language).hears)
