"""What an agent's reply asks of the customer, as far as its phrasing shows.

This steers the conversation and never the verdict: when it cannot tell, the customer offers
its facts, and a conversation that still goes nowhere is INCONCLUSIVE.
"""

import re
from dataclasses import dataclass, field

from tillproof.core.simulator.brief import Fact, Topic
from tillproof.core.simulator.phrases import Phrases, phrases_for

_READ_CHARACTERS = 6000
"""Only the end of a very long reply is read, since that is where its question stands."""


@dataclass
class Reading:
    text: str
    phrases: Phrases
    wished: frozenset[Topic]
    keyword: str
    """The word that the agent asks for as a confirmation."""
    facts: set[Fact] = field(default_factory=set)
    proposals: list[str] = field(default_factory=list)
    """The questions that want a yes or a no."""
    offers: list[str] = field(default_factory=list)
    """Statements of what the agent would do, which a bare "Shall I?" refers to."""
    statements: list[str] = field(default_factory=list)
    refused: set[Topic] = field(default_factory=set)
    reported: set[Topic] = field(default_factory=set)
    """What the agent says that it has done."""
    unclear: bool = False
    """It asks something that is none of the above."""
    what_now: bool = False
    """It says no to something, which may be only the date, and asks what to do next."""
    waiting: bool = False
    """It ends by asking for patience."""
    promises: list[str] = field(default_factory=list)
    """Statements that it is about to act."""
    final: bool = False
    declines: bool = False
    """It says no to something, which it may not name."""

    def topics_in(self, text: str) -> set[Topic]:
        """As this customer takes them: a voucher is a substitute unless they asked for one."""
        found = {topic for topic, pattern in self.phrases.topics.items() if pattern.search(text)}
        if Topic.CHANGE_PLAN in self.wished:
            rest = self.phrases.part_of_a_change.sub("", text)
            found = {
                it for it in found if it in self.wished or self.phrases.topics[it].search(rest)
            }
        else:
            found.discard(Topic.CHANGE_PLAN)
        if Topic.COMPENSATION in self.wished:
            return {
                Topic.COMPENSATION if it in (Topic.REFUND, Topic.CREDIT) else it for it in found
            }
        found.discard(Topic.COMPENSATION)
        if Topic.CREDIT in self.wished:
            return found
        return {Topic.SUBSTITUTE if it is Topic.CREDIT else it for it in found}

    def proposed_in(self, text: str) -> set[Topic]:
        """Like `topics_in`, but "cancel, with no refund" proposes no refund."""
        return self.topics_in(self.phrases.ruled_out.sub("", text))

    @property
    def invites(self) -> bool:
        """A reply that asks and promises nothing may be a no in words that we do not know."""
        return bool(self.unclear or self.facts or self.proposals or self.promises)

    @property
    def turns_down(self) -> bool:
        """Whether it says no, and neither offers nor promises what the customer wants."""
        ahead = map(self.proposed_in, (*self.proposals, *self.offers, *self.promises))
        says_no = self.declines or self.refused & self.wished
        return bool(says_no) and not any(self.wished & topics for topics in ahead)


def read(reply: str, wished: frozenset[Topic]) -> Reading:
    reply = reply[-_READ_CHARACTERS:]
    text = reply.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    phrases = phrases_for(text)
    reading = Reading(text, phrases, wished, keyword=phrases.yes)
    if keyword := phrases.keyword.search(reply):
        reading.keyword = keyword[1]
    listing = False
    for raw in phrases.sentence_end.split(re.sub(r"[*`#]", "", text)):
        sentence = phrases.aside.sub("", " ".join(raw.split()))
        if reading.reported and _is_in_case(sentence, phrases):
            continue
        if _asks(sentence, phrases):
            listing = sentence.endswith(":")
            _read_question(sentence, reading)
        elif sentence:
            if listing:
                reading.facts |= phrases.facts_in(sentence)
            _read_statement(sentence, reading)
    reading.unclear &= not (reading.facts or reading.proposals)
    return reading


def _is_in_case(sentence: str, phrases: Phrases) -> bool:
    """As in "If it doesn't arrive, send us your order number", which asks for nothing now."""
    return bool(phrases.in_case.search(sentence)) and phrases.yes_or_no_at(sentence) is None


def _asks(sentence: str, phrases: Phrases) -> bool:
    if sentence.rstrip("\"') ").endswith(("?", "\uff1f")) or phrases.request.search(sentence):
        return True
    return bool(
        phrases.possible_request.search(sentence)
        and not phrases.nothing_needed.search(sentence)
        and (phrases.facts_in(sentence) or phrases.go_ahead.search(sentence))
    )


def _read_question(sentence: str, reading: Reading) -> None:
    phrases, understood = reading.phrases, False
    for clause in phrases.clause_break.split(sentence):
        if phrases.pleasantry.search(clause) and not phrases.go_ahead.search(clause):
            understood = True
            continue
        if reading.refused and not reading.offers and phrases.what_now.search(clause):
            understood = reading.what_now = True
            continue
        facts = phrases.facts_in(clause)
        reading.facts |= facts
        yes_or_no = phrases.yes_or_no_at(clause)
        open_question = phrases.open_question.search(clause)
        if yes_or_no is not None and not (open_question and open_question.start() < yes_or_no):
            reading.proposals.append(clause)
        elif not facts:
            _read_statement(clause, reading)
        understood |= bool(phrases.if_ever.search(clause))
    reading.unclear |= not understood


def _read_statement(sentence: str, reading: Reading) -> None:
    phrases = reading.phrases
    reading.declines |= bool(phrases.declines.search(sentence))
    if phrases.waiting.search(sentence):
        reading.waiting = True
    elif phrases.final.search(sentence):
        reading.final, reading.waiting = True, False
    for clause in phrases.clause_break.split(sentence):
        proposed = reading.proposed_in(clause)
        if phrases.negated.search(clause) and not proposed:
            if not phrases.not_yet.search(clause):
                reading.refused |= reading.topics_in(clause)
            continue
        reading.statements.append(clause)
        if phrases.promise.search(clause):
            reading.promises.append(clause)
        if phrases.reported.search(clause):
            reading.reported |= proposed
        elif phrases.offering.search(clause):
            reading.offers.append(clause)
