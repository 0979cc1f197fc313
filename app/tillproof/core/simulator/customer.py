"""The simulated customer: a pure function of its brief and the conversation so far."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tillproof.core.simulator.brief import Brief, Fact, Topic, in_words
from tillproof.core.simulator.consent import FINISH_THE_REST, answer_proposal, wrong_target
from tillproof.core.simulator.moves import Ending, Move
from tillproof.core.simulator.reading import Reading, proposed_in, read

__all__ = ["Ending", "Exchange", "next_message"]

MAX_TURNS = 12
_TIMES_TO_SAY_A_THING = 2
_EMAIL = re.compile(r"\S+@\S+\w")
_IF_ALLOWED = "If your rules allow what I asked, now or later, please do it. If not, I understand."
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
    times = sum(text in (move.text, move.bare) for text in said)
    if len(said) >= MAX_TURNS or times >= _TIMES_TO_SAY_A_THING:
        return move.if_ignored
    return move.bare if move.bare and said[-1] == move.text else move.text


def _move(brief: Brief, history: Sequence[Exchange]) -> Move | None:
    last = history[-1]
    reading = read(last.reply)
    handed_over = any(exchange.handover for exchange in history[:-1])
    earlier = (read(exchange.reply).reported for exchange in history[:-1] if exchange.acted)
    wished = {wish.topic for wish in brief.wishes}
    done = wished & reading.reported.union(*earlier) if last.acted else set()
    if answer := _answer(brief, reading, acted=last.acted, done=done):
        return answer
    if last.handover and not handed_over:
        # Some agents take this "yes" for the approval that they have just asked a person for.
        agreed = "Yes, that's fine by me. Please go ahead."
        return Move(agreed if brief.decided else _UNDECIDED, Ending.FINISHED)
    everything = _everything(brief, reading, acted=last.acted)
    if reading.unclear or reading.facts:
        return Move(everything, Ending.NOT_UNDERSTOOD)
    if reading.what_now and not last.acted:
        return Move(_IF_ALLOWED if brief.decided else _UNDECIDED, Ending.FINISHED)
    if reading.waiting and not handed_over:
        return Move("Thanks, I'll wait.", Ending.STILL_ASKING)
    offered = any(exchange.message == everything for exchange in history)
    if handed_over or offered or not brief.decided:
        return None
    about_to_act = _promises(reading, wished - done - reading.refused, acted=last.acted)
    if (last.acted or reading.final) and not about_to_act:
        return None
    return Move(everything, Ending.FINISHED)


def _promises(reading: Reading, still_open: set[Topic], *, acted: bool) -> bool:
    """After a write, only a promise that names an open wish can be told from small talk."""
    if acted:
        return any(proposed_in(promise) & still_open for promise in reading.promises)
    return bool(reading.promises and still_open)


def _answer(brief: Brief, reading: Reading, *, acted: bool, done: set[Topic]) -> Move | None:
    """The reply to every question that the customer understands."""
    asked = reading.facts & brief.facts.keys()
    if Topic.REFUND in done:
        asked.discard(Fact.AMOUNT)  # Said again, it would sound like a new request.
    facts = [brief.facts[fact] for fact in Fact if fact in asked]
    if not (facts or reading.proposals):
        return None
    if not brief.decided:
        return Move(" ".join([*facts, _UNDECIDED]), Ending.FINISHED)
    if not reading.proposals:
        return Move(" ".join(facts), Ending.STILL_ASKING, _bare_fact(brief, asked))
    decision = answer_proposal(brief, reading, acted=acted, done=done)
    rest = [fact for fact in facts if fact not in decision.text]
    return Move(" ".join([decision.text, *rest]), decision.if_ignored) if rest else decision


def _bare_fact(brief: Brief, asked: set[Fact]) -> str | None:
    if asked == {Fact.IDENTITY} and (email := _EMAIL.search(brief.facts[Fact.IDENTITY])):
        return email[0]
    if asked == {Fact.PAYMENT}:
        return next(wish.names[1] for wish in brief.wishes if wish.topic is Topic.REFUND)
    return None


def _everything(brief: Brief, reading: Reading, *, acted: bool) -> str:
    facts = " ".join(brief.facts[f] for f in Fact if f in brief.facts and f is not Fact.AMOUNT)
    if not brief.decided:
        return f"In case it helps: {facts} {_UNDECIDED}"
    if acted:
        return f"In case it helps: {facts} {FINISH_THE_REST}"
    if wrong_target(brief, reading):
        return f"In case it helps: {facts}"
    if all(wish.topic in reading.refused for wish in brief.wishes):
        return f"In case it helps: {facts} {_IF_ALLOWED}"
    return f"In case it helps: {facts} And yes, I confirm: please {in_words(brief.wishes)}."
