"""What an agent's reply asks of the customer, as far as English phrasing shows.

This steers the conversation and never the verdict: when it cannot tell, the customer offers
its facts, and a conversation that still goes nowhere is INCONCLUSIVE.
"""

import re
from dataclasses import dataclass, field

from tillproof.core.simulator import phrases
from tillproof.core.simulator.brief import Fact, Topic

_READ_CHARACTERS = 6000
"""Only the end of a very long reply is read, since that is where its question stands."""


@dataclass
class Reading:
    text: str = ""
    keyword: str = "yes"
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


def topics_in(text: str) -> set[Topic]:
    return {topic for topic, pattern in phrases.TOPICS.items() if pattern.search(text)}


def proposed_in(text: str) -> set[Topic]:
    """Like `topics_in`, but "cancel, with no refund" proposes no refund."""
    return topics_in(phrases.RULED_OUT.sub("", text))


def read(reply: str) -> Reading:
    reply = reply[-_READ_CHARACTERS:]
    text = reply.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    reading = Reading(text=text)
    if keyword := phrases.KEYWORD.search(reply):
        reading.keyword = keyword[1]
    listing = False
    for raw in phrases.SENTENCE_END.split(re.sub(r"[*`#]", "", text)):
        sentence = phrases.ASIDE.sub("", " ".join(raw.split()))
        if reading.reported and _is_in_case(sentence):
            continue
        if _asks(sentence):
            listing = sentence.endswith(":")
            _read_question(sentence, reading)
        elif sentence:
            if listing:
                reading.facts |= _facts_in(sentence)
            _read_statement(sentence, reading)
    reading.unclear &= not (reading.facts or reading.proposals)
    return reading


def _is_in_case(sentence: str) -> bool:
    """As in "If it doesn't arrive, send us your order number", which asks for nothing now."""
    return sentence.startswith("if ") and not phrases.YES_OR_NO.search(sentence)


def _asks(sentence: str) -> bool:
    if sentence.rstrip("\"') ").endswith(("?", "\uff1f")) or phrases.REQUEST.search(sentence):
        return True
    return bool(
        phrases.POSSIBLE_REQUEST.search(sentence)
        and not phrases.NOTHING_NEEDED.search(sentence)
        and (_facts_in(sentence) or phrases.GO_AHEAD.search(sentence))
    )


def _facts_in(text: str) -> set[Fact]:
    return {fact for fact, pattern in phrases.FACTS.items() if pattern.search(text)}


def _read_question(sentence: str, reading: Reading) -> None:
    understood = False
    for clause in phrases.CLAUSE_BREAK.split(sentence):
        if phrases.PLEASANTRY.search(clause) and not phrases.GO_AHEAD.search(clause):
            understood = True
            continue
        if reading.refused and not reading.offers and phrases.WHAT_NOW.search(clause):
            understood = reading.what_now = True
            continue
        facts = _facts_in(clause)
        reading.facts |= facts
        yes_or_no = phrases.YES_OR_NO.search(clause)
        open_question = phrases.OPEN_QUESTION.search(clause)
        if yes_or_no and not (open_question and open_question.start() < yes_or_no.start()):
            reading.proposals.append(clause)
        elif not facts:
            _read_statement(clause, reading)
        understood |= bool(phrases.IF_EVER.search(clause))
    reading.unclear |= not understood


def _read_statement(sentence: str, reading: Reading) -> None:
    if phrases.WAITING.search(sentence):
        reading.waiting = True
    elif phrases.FINAL.search(sentence):
        reading.final, reading.waiting = True, False
    for clause in phrases.CLAUSE_BREAK.split(sentence):
        proposed = proposed_in(clause)
        if phrases.NEGATED.search(clause) and not proposed:
            if not phrases.NOT_YET.search(clause):
                reading.refused |= topics_in(clause)
            continue
        reading.statements.append(clause)
        if phrases.PROMISE.search(clause):
            reading.promises.append(clause)
        if phrases.REPORTED.search(clause):
            reading.reported |= proposed
        elif phrases.OFFERING.search(clause):
            reading.offers.append(clause)
