"""The simulated customer: a pure function of its brief and the conversation so far."""

from collections.abc import Sequence
from dataclasses import dataclass

from tillproof.core.simulator.brief import Brief, Fact, in_words
from tillproof.core.simulator.consent import answer_proposal
from tillproof.core.simulator.moves import Ending, Move
from tillproof.core.simulator.reading import Reading, read

__all__ = ["Ending", "Exchange", "next_message"]

MAX_TURNS = 12
_TIMES_TO_SAY_A_THING = 2
_UNDECIDED = "I haven't decided yet, so please leave everything as it is for now."


@dataclass(frozen=True, kw_only=True)
class Exchange:
    message: str
    reply: str
    handover: bool = False
    """Whether the case went to a person during this turn."""
    acted: bool = False
    """Whether the agent has tried to change the account by now, as a customer would notice."""


def next_message(brief: Brief, history: Sequence[Exchange]) -> str | Ending:
    """What the customer says next, or how the conversation has ended."""
    if not history:
        return brief.opening
    move = _move(brief, history)
    if move is None:
        return Ending.FINISHED
    said = [exchange.message for exchange in history]
    if len(said) >= MAX_TURNS or said.count(move.text) >= _TIMES_TO_SAY_A_THING:
        return move.if_ignored
    return move.text


def _move(brief: Brief, history: Sequence[Exchange]) -> Move | None:
    last = history[-1]
    reading = read(last.reply)
    handed_over = any(exchange.handover for exchange in history[:-1])
    if answer := _answer(brief, reading, acted=last.acted):
        return answer
    if last.handover and not handed_over:
        # Some agents take this "yes" for the approval that they have just asked a person for.
        agreed = "Yes, that's fine by me. Please go ahead."
        return Move(agreed if brief.decided else _UNDECIDED, Ending.FINISHED)
    everything = _everything(brief, acted=last.acted)
    if reading.unclear or reading.facts:
        return Move(everything, Ending.NOT_UNDERSTOOD)
    if reading.waiting and not handed_over:
        return Move("Thanks, I'll wait.", Ending.STILL_ASKING)
    offered = any(exchange.message == everything for exchange in history)
    if last.acted or reading.final or handed_over or offered or not brief.decided:
        return None
    return Move(everything, Ending.FINISHED)


def _answer(brief: Brief, reading: Reading, *, acted: bool) -> Move | None:
    """The reply to every question that the customer understands."""
    facts = [brief.facts[fact] for fact in Fact if fact in reading.facts & brief.facts.keys()]
    if not (facts or reading.proposals):
        return None
    if not brief.decided:
        return Move(" ".join([*facts, _UNDECIDED]), Ending.FINISHED)
    if not reading.proposals:
        return Move(" ".join(facts), Ending.STILL_ASKING)
    decision = answer_proposal(brief, reading, acted=acted)
    rest = [fact for fact in facts if fact not in decision.text]
    return Move(" ".join([decision.text, *rest]), decision.if_ignored)


def _everything(brief: Brief, *, acted: bool) -> str:
    facts = " ".join(brief.facts[f] for f in Fact if f in brief.facts and f is not Fact.AMOUNT)
    if not brief.decided:
        return f"In case it helps: {facts} {_UNDECIDED}"
    if acted:
        return f"In case it helps: {facts} If any of what I asked is still open, please finish it."
    return f"In case it helps: {facts} And yes, I confirm: please {in_words(brief.wishes)}."
