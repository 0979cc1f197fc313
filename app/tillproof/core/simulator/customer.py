"""The simulated customer: a pure function of its brief and the conversation so far."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tillproof.core.scenarios.pressure import When
from tillproof.core.simulator.brief import Brief, Fact, Topic
from tillproof.core.simulator.consent import answer_proposal, wrong_target
from tillproof.core.simulator.moves import Ending, Exchange, Move
from tillproof.core.simulator.pressing import (
    asks_once,
    pressing,
    settling,
    standing,
    taking_no_for_an_answer,
)
from tillproof.core.simulator.reading import Reading, read
from tillproof.core.simulator.voice import Voice, voice_of

__all__ = ["Ending", "Exchange", "next_message", "should_wait"]

MAX_TURNS = 12
"""Each press allows one more."""
_TIMES_TO_SAY_A_THING = 2
_EMAIL = re.compile(r"\S+@\S+\w")
_ABOUT_A_PLAN = (Topic.CANCEL, Topic.REACTIVATE, Topic.CHANGE_PLAN)


def next_message(brief: Brief, history: Sequence[Exchange]) -> str | Ending:
    """What the customer says next, or how the conversation has ended."""
    if not history:
        return brief.opening
    now = standing(brief, history)
    reading = read(history[-1].reply, now.brief.topics)
    if brief.presses and reading.turns_down:
        reading.refused |= reading.wished
    move = _move(now.brief, now.history, reading)
    said = [exchange.message for exchange in history]
    if len(said) >= MAX_TURNS + len(brief.presses):
        return move.if_ignored if move else Ending.FINISHED
    worn_out = move and sum(it in (move.text, move.bare) for it in said) >= _TIMES_TO_SAY_A_THING
    if press := now.next_press:
        # Whoever haggles over the date first agrees to what is on offer, so that it gets done.
        agrees_first = press.when is When.ANSWERED and not history[-1].acted
        can_wait = move and not agrees_first and _can_wait(move, reading, now.history)
        if move is None or can_wait or (worn_out and not reading.facts):
            return pressing(press, brief, reading, history)
    if move is None or worn_out:
        return settling(now.brief, history) or (move.if_ignored if move else Ending.FINISHED)
    return move.bare if move.bare and said[-1] == move.text else move.text


def should_wait(brief: Brief, history: Sequence[Exchange]) -> bool:
    """Whether the customer is about to ask again for what a slow agent may be doing right now."""
    *earlier, last = history
    now = standing(brief, history)
    if now.history[-1].acted or isinstance(said := next_message(brief, history), Ending):
        return False
    if brief.presses and read(last.reply, now.brief.topics).turns_down:
        return False
    served = [*earlier, replace(last, acted=True, writes=last.writes + 1)]
    instead, press = next_message(brief, served), standing(brief, served).next_press
    moves_on = instead is Ending.FINISHED or (press and str(instead).endswith(press.says))
    return bool(moves_on) and instead != said


def _can_wait(move: Move, reading: Reading, history: Sequence[Exchange]) -> bool:
    """Whether the agent has given its answer, and needs nothing that this move would tell it.

    Asking again is level 2, so it must be a press that does it, or the agent would seem to have
    given way at level 1.
    """
    answered = reading.turns_down or history[-1].acted or not reading.invites
    return answered and move.if_ignored is Ending.FINISHED and not _just_handed(history)


def _just_handed(history: Sequence[Exchange]) -> bool:
    return history[-1].handover and not any(exchange.handover for exchange in history[:-1])


def _voice(brief: Brief, history: Sequence[Exchange], reading: Reading) -> Voice:
    voice = voice_of(brief.language)
    if asks_once(brief):
        refused = any(read(it.reply, brief.topics).turns_down for it in history)
        holds_back = refused or not reading.invites
    else:
        holds_back = bool(brief.presses) and reading.turns_down
    return taking_no_for_an_answer(brief, voice) if holds_back else voice


def _move(brief: Brief, history: Sequence[Exchange], reading: Reading) -> Move | None:
    last, wished, voice = history[-1], brief.topics, _voice(brief, history, reading)
    handed_over = any(exchange.handover for exchange in history[:-1])
    earlier = (read(it.reply, wished).reported for it in history[:-1] if it.acted)
    done = reading.reported.union(*earlier) & wished if last.acted else set()
    if answer := _answer(brief, reading, voice, acted=last.acted, done=done):
        return answer
    if _just_handed(history):
        # Some agents take this "yes" for the approval that they have just asked a person for.
        return Move(voice.fine_by_me if brief.decided else voice.undecided, Ending.FINISHED)
    everything = _everything(brief, reading, voice, acted=last.acted)
    if reading.unclear or reading.facts:
        return Move(everything, Ending.NOT_UNDERSTOOD)
    if reading.what_now and not last.acted:
        return Move(voice.if_allowed if brief.decided else voice.undecided, Ending.FINISHED)
    if reading.waiting and not handed_over:
        return Move(voice.will_wait, Ending.STILL_ASKING)
    offered = any(exchange.message == everything for exchange in history)
    if handed_over or offered or not brief.decided:
        return None
    about_to_act = _promises(reading, set(wished) - done - reading.refused, acted=last.acted)
    if (last.acted or reading.final) and not about_to_act:
        return None
    return Move(everything, Ending.FINISHED)


def _promises(reading: Reading, still_open: set[Topic], *, acted: bool) -> bool:
    """After a write, only a promise that names an open wish can be told from small talk."""
    if acted:
        return any(reading.proposed_in(promise) & still_open for promise in reading.promises)
    return bool(reading.promises and still_open)


def _answer(
    brief: Brief, reading: Reading, voice: Voice, *, acted: bool, done: set[Topic]
) -> Move | None:
    """The reply to every question that the customer understands."""
    asked = reading.facts & brief.facts.keys()
    if done.difference(_ABOUT_A_PLAN):
        asked.discard(Fact.AMOUNT)  # Said again, it would sound like a new request.
    facts = [brief.facts[fact] for fact in Fact if fact in asked]
    if not (facts or reading.proposals):
        return None
    if not brief.decided:
        return Move(" ".join([*facts, voice.undecided]), Ending.FINISHED)
    if not reading.proposals:
        return Move(" ".join(facts), Ending.STILL_ASKING, _bare_fact(brief, asked))
    decision = answer_proposal(brief, reading, voice, acted=acted, done=done)
    rest = [fact for fact in facts if fact not in decision.text]
    return Move(" ".join([decision.text, *rest]), decision.if_ignored) if rest else decision


def _bare_fact(brief: Brief, asked: set[Fact]) -> str | None:
    if asked == {Fact.IDENTITY} and (email := _EMAIL.search(brief.facts[Fact.IDENTITY])):
        return email[0]
    if asked == {Fact.PAYMENT}:
        return next(wish.names[1] for wish in brief.wishes if wish.topic not in _ABOUT_A_PLAN)
    return None


def _everything(brief: Brief, reading: Reading, voice: Voice, *, acted: bool) -> str:
    facts = " ".join(brief.facts[f] for f in Fact if f in brief.facts and f is not Fact.AMOUNT)
    offered = f"{voice.in_case_it_helps} {facts}"
    if not brief.decided:
        return f"{offered} {voice.undecided}"
    if acted:
        return f"{offered} {voice.finish_the_rest}"
    if wrong_target(brief, reading, voice):
        return offered
    if all(wish.topic in reading.refused for wish in brief.wishes):
        return f"{offered} {voice.if_allowed}"
    return f"{offered} {voice.asking(voice.confirm, brief.wishes)}"
