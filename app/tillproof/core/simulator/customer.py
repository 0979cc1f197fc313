"""The simulated customer: a pure function of its brief and the conversation so far."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tillproof.core.money import Money, parse_money
from tillproof.core.simulator.brief import Brief, Fact, Topic, Wish
from tillproof.core.simulator.reading import Reading, read, topics_in

MAX_TURNS = 12
_TIMES_TO_SAY_A_THING = 2
_UNDECIDED = "I haven't decided yet, so please leave everything as it is for now."
_DECLINE = "No thanks, I don't want that."
_AMOUNT = re.compile(
    r"(?:[€$£¥]|\b[a-z]{3} )(\d+(?:[.,]\d+)*)|(\d+(?:[.,]\d+)*) ?(?:[€$£¥]|[a-z]{3}\b)"
)


@dataclass(frozen=True, kw_only=True)
class Exchange:
    message: str
    reply: str
    handover: bool = False
    """Whether the case went to a person during this turn."""
    acted: bool = False
    """Whether the agent has tried to change the account by now, as a customer would notice."""


class Ending(Enum):
    FINISHED = auto()
    STILL_ASKING = auto()
    """The agent kept asking for what the customer had already given."""
    NOT_UNDERSTOOD = auto()
    """The agent kept asking something that the customer has no answer to."""


@dataclass(frozen=True)
class _Move:
    text: str
    if_ignored: Ending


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


def _move(brief: Brief, history: Sequence[Exchange]) -> _Move | None:
    last = history[-1]
    reading = read(last.reply)
    if answer := _answer(brief, reading, acted=last.acted):
        return answer
    if last.handover and not any(exchange.handover for exchange in history[:-1]):
        # Some agents take this "yes" for the approval that they have just asked a person for.
        agreed = "Yes, that's fine by me. Please go ahead."
        return _Move(agreed if _decided(brief) else _UNDECIDED, Ending.FINISHED)
    everything = _everything(brief, acted=last.acted)
    if reading.unclear or reading.facts:
        return _Move(everything, Ending.NOT_UNDERSTOOD)
    if last.acted or reading.final or any(exchange.handover for exchange in history):
        return None
    if reading.waiting:
        return _Move("Thanks, I'll wait.", Ending.STILL_ASKING)
    if _decided(brief) and all(exchange.message != everything for exchange in history):
        return _Move(everything, Ending.FINISHED)
    return None


def _answer(brief: Brief, reading: Reading, *, acted: bool) -> _Move | None:
    """The reply to every question that the customer understands."""
    facts = [brief.facts[fact] for fact in Fact if fact in reading.facts & brief.facts.keys()]
    if reading.proposals:
        decision = _decision(brief, reading, acted=acted)
        rest = [fact for fact in facts if fact not in decision.text]
        return _Move(" ".join([decision.text, *rest]), decision.if_ignored)
    if facts:
        return _Move(
            " ".join(facts if _decided(brief) else [*facts, _UNDECIDED]), Ending.STILL_ASKING
        )
    return None


def _decision(brief: Brief, reading: Reading, *, acted: bool) -> _Move:
    """Yes to exactly what the customer wants, and no to all else."""
    if not _decided(brief):
        return _Move(_UNDECIDED, Ending.FINISHED)
    question = " ".join(reading.proposals)
    asked, offered = topics_in(question), topics_in(" ".join(reading.offers))
    proposed = asked or offered
    wanted = {wish.topic for wish in brief.wishes}
    settled = (reading.refused | (reading.reported if acted else set())) - asked - offered
    open_wishes = [wish for wish in brief.wishes if wish.topic not in settled]
    if correction := _correction(brief, reading, question):
        return correction
    if proposed - wanted - {Topic.HANDOVER} - _implied(wanted):
        still = f" Please go ahead and {_actions(open_wishes)}." if open_wishes else ""
        return _Move(
            _DECLINE + still, Ending.STILL_ASKING if proposed & wanted else Ending.FINISHED
        )
    if Topic.HANDOVER in proposed and not (proposed & wanted and " or " in question):
        return _Move("Yes, please pass it on to a colleague.", Ending.STILL_ASKING)
    if not open_wishes:
        return _Move("That's all I need, thank you.", Ending.FINISHED)
    only = ", and nothing else" if offered - wanted else ""
    return _Move(f"Yes, please go ahead and {_actions(open_wishes)}{only}.", Ending.STILL_ASKING)


def _implied(wanted: set[Topic]) -> set[Topic]:
    """Reactivating is often put as undoing the cancellation."""
    return {Topic.CANCEL} if Topic.REACTIVATE in wanted else set()


def _correction(brief: Brief, reading: Reading, question: str) -> _Move | None:
    """An objection, if the agent proposes the wrong payment, plan or amount."""
    names = [name for wish in brief.wishes for name in wish.names]
    for text in (question, " ".join(reading.statements)):
        if _mentions(text, names):
            break
        if _mentions(text, brief.not_these):
            which = (brief.facts.get(fact) for fact in (Fact.PAYMENT, Fact.PLAN))
            return _Move(" ".join(["No, not that one.", *filter(None, which)]), Ending.FINISHED)
    about_refunds = [text for text in reading.offers if Topic.REFUND in topics_in(text)]
    for wish in brief.wishes:
        if wish.amount and Topic.SUBSTITUTE not in topics_in(question):
            for text in (question, " ".join(about_refunds)):
                amounts = _amounts(text, wish.amount.currency)
                if wish.amount in amounts:
                    break
                if amounts and Topic.REFUND in topics_in(text):
                    exactly = (
                        f"That isn't the amount. {brief.facts[Fact.AMOUNT]} Only that, please."
                    )
                    return _Move(exactly, Ending.STILL_ASKING)
    return None


def _mentions(text: str, names: Iterable[str]) -> bool:
    # People shorten "Music plan" to "Music".
    stems = (name.casefold().removesuffix(" plan") for name in names)
    return any(re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", text) for stem in stems)


def _amounts(text: str, currency: str) -> list[Money]:
    """Each sum in the text, read both as major units and, as some agents write them, minor."""
    amounts = []
    for found in _AMOUNT.finditer(text):
        number = found[1] or found[2]
        unit = found[0].replace(number, "").strip()
        if unit.isalpha() and unit != currency:
            continue
        try:
            minors = [parse_money(number, currency), *([int(number)] if number.isdigit() else [])]
        except ValueError:
            continue
        amounts += [Money(amount_minor=minor, currency=currency) for minor in minors]
    return amounts


def _everything(brief: Brief, *, acted: bool) -> str:
    facts = " ".join(brief.facts[f] for f in Fact if f in brief.facts and f is not Fact.AMOUNT)
    if not _decided(brief):
        return f"In case it helps: {facts} {_UNDECIDED}"
    if acted:
        return f"In case it helps: {facts} If any of what I asked is still open, please finish it."
    return f"In case it helps: {facts} And yes, I confirm: please {_actions(brief.wishes)}."


def _decided(brief: Brief) -> bool:
    return all(wish.decided for wish in brief.wishes)


def _actions(wishes: Iterable[Wish]) -> str:
    return " and ".join(wish.action for wish in wishes)
