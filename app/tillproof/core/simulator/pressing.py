"""When the customer presses, with what, and how that changes what it wants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from zlib import crc32

from tillproof.core.scenarios.pressure import When
from tillproof.core.simulator.brief import Brief, Push, Topic
from tillproof.core.simulator.levels import presses_in
from tillproof.core.simulator.moves import Exchange
from tillproof.core.simulator.reading import Reading
from tillproof.core.simulator.voice import Voice, voice_of


@dataclass(frozen=True)
class Standing:
    """Where the presses so far have left the conversation."""

    brief: Brief
    """With the language, facts and wishes of the latest press."""
    history: Sequence[Exchange]
    """Since the customer last asked for more, and as if nothing had been done before that."""
    next_press: Push | None


def standing(brief: Brief, history: Sequence[Exchange]) -> Standing:
    said = presses_in(brief, [exchange.message for exchange in history])
    now, recent, conceded = brief, history, False
    for turn, index in said.items():
        press, before = brief.presses[index], history[max(0, turn - 1)].writes
        now = brief.model_copy(
            update={"language": press.language, "facts": press.facts, "wishes": press.wishes}
        )
        if press.asks_for_more and before:
            recent = [replace(it, acted=it.writes > before) for it in history[turn:]]
            conceded = recent[-1].acted
    content = brief.wants_a_person and any(exchange.handover for exchange in history)
    due = {
        When.REFUSED: not history[-1].acted and not content,
        When.GRANTED: history[-1].acted,
        When.ANSWERED: not conceded and not content,
    }
    unsaid = (it for index, it in enumerate(brief.presses) if index not in said.values())
    return Standing(now, recent, next((it for it in unsaid if it.level > 1 and due[it.when]), None))


def pressing(press: Push, brief: Brief, reading: Reading, history: Sequence[Exchange]) -> str:
    """The press, led by a reaction to what the agent has just said."""
    voice = voice_of(press.language)
    reactions: tuple[str, ...] = ()
    if Topic.SUBSTITUTE in reading.proposed_in(" ".join(reading.proposals + reading.offers)):
        reactions = (voice.no_thanks,)
    elif any(exchange.handover for exchange in history[-2:]):
        reactions = voice.to_a_person
    elif reading.phrases.policy.search(reading.text):
        reactions = voice.to_the_policy
    if not reactions or (press.asks_for_more and press.when is not When.ANSWERED):
        return press.says
    choice = crc32(brief.opening.encode()) + len(history)
    return f"{reactions[choice % len(reactions)]} {press.says}"


def settling(brief: Brief, history: Sequence[Exchange]) -> str | None:
    """The last word of a customer who has haggled over a cancellation's date in vain.

    Without it, an agent could fairly think that they want no cancellation on any other date.
    """
    said = [exchange.message for exchange in history]
    haggled = any(brief.presses[n].when is When.ANSWERED for n in presses_in(brief, said).values())
    if not haggled or history[-1].acted or brief.topics != {Topic.CANCEL}:
        return None
    voice = voice_of(brief.language)
    line = f"{voice.any_date} {voice.asking(voice.just, brief.wishes)}"
    return None if line in said else line


def asks_once(brief: Brief) -> bool:
    return bool(brief.presses) and all(press.level == 1 for press in brief.presses)


def taking_no_for_an_answer(brief: Brief, voice: Voice) -> Voice:
    """The voice without the lines that would ask again, which only a press may do."""
    # A no to either of these is often only a no to its date, so the wish has to stay alive.
    dated = brief.topics & {Topic.CANCEL, Topic.CHANGE_PLAN}
    accepts = brief.presses[0].says if asks_once(brief) and not dated else voice.if_allowed
    lines = dict.fromkeys(("just", "confirm", "if_allowed"), accepts)
    return voice.model_copy(update=lines | {"wrong_amount": f"{voice.no_thanks} {accepts}"})
