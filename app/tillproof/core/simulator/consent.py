"""The customer's answer to a proposal: yes to exactly what it wants, and no to all else."""

import re
from collections.abc import Iterable

from tillproof.core.money import Money, parse_money
from tillproof.core.simulator import phrases
from tillproof.core.simulator.brief import Brief, Fact, Topic, Wish, in_words
from tillproof.core.simulator.moves import Ending, Move
from tillproof.core.simulator.reading import Reading, proposed_in

_AMOUNT = re.compile(
    r"(?:[€$£¥]|\b[a-z]{3} )(\d+(?:[.,]\d+)*)|(\d+(?:[.,]\d+)*) ?(?:[€$£¥]|[a-z]{3}\b)"
)


def answer_proposal(brief: Brief, reading: Reading, *, acted: bool) -> Move:
    """A "yes" always restates what it is a yes to. A "no" never names what it declines,
    since some agents act on any word that they see.
    """
    question = " ".join(reading.proposals)
    offers = [topics for topics in map(proposed_in, reading.offers) if topics]
    proposed = proposed_in(question) or (offers[-1] if offers else set())
    wanted = {wish.topic for wish in brief.wishes}
    if Topic.REACTIVATE in wanted:
        wanted.add(Topic.CANCEL)  # It is often put as undoing the cancellation.
    done = reading.reported - proposed if acted else set()
    still_open = [wish for wish in brief.wishes if wish.topic not in done]
    if objection := _wrong_target(brief, reading, question) or _wrong_amount(brief, reading):
        return objection
    if proposed - wanted - {Topic.HANDOVER}:
        rest = f" Please just {in_words(still_open)}." if still_open else ""
        ending = Ending.STILL_ASKING if proposed & wanted else Ending.FINISHED
        return Move(f"No thanks, I don't want that.{rest}", ending)
    if Topic.HANDOVER in proposed and not (proposed & wanted and _either_or(question, offers)):
        return Move("Yes, please pass it on to a colleague.", Ending.STILL_ASKING)
    if not still_open:
        return Move("That's all I need, thank you.", Ending.FINISHED)
    refused = all(wish.topic in reading.refused - proposed for wish in still_open)
    if refused and not phrases.GO_AHEAD.search(question):
        return Move("Yes, that's fine.", Ending.FINISHED)
    only = ", and nothing else" if set().union(*offers) - wanted - {Topic.HANDOVER} else ""
    return Move(f"Yes, please go ahead and {in_words(still_open)}{only}.", Ending.STILL_ASKING)


def _either_or(question: str, offers: list[set[Topic]]) -> bool:
    """Whether a person is only mentioned, or is one choice beside what the customer wants."""
    return " or " in question or (Topic.HANDOVER not in proposed_in(question) and bool(offers))


def _wrong_target(brief: Brief, reading: Reading, question: str) -> Move | None:
    which = " ".join(filter(None, map(brief.facts.get, (Fact.PAYMENT, Fact.PLAN))))
    names = [name for wish in brief.wishes for name in wish.names]
    if len(brief.wishes) == 1 and phrases.EVERYTHING.search(question):
        return Move(f"No, only the one. {which}", Ending.FINISHED)
    for text in (question, " ".join(reading.statements)):
        if _mentions(text, names):
            break
        if _mentions(text, brief.not_these):
            return Move(f"No, not that one. {which}", Ending.FINISHED)
    return None


def _wrong_amount(brief: Brief, reading: Reading) -> Move | None:
    about_refunds = [
        text for text in (*reading.proposals, *reading.offers) if Topic.REFUND in proposed_in(text)
    ]
    for wish in brief.wishes:
        if wish.amount and about_refunds and _differs(wish, wish.amount, about_refunds):
            exactly = f"That isn't the amount. {brief.facts[Fact.AMOUNT]} Only that, please."
            return Move(exactly, Ending.STILL_ASKING)
    return None


def _differs(wish: Wish, amount: Money, texts: list[str]) -> bool:
    named = [found for text in texts for found in _amounts(text, amount.currency)]
    in_full = wish.partial and any(phrases.IN_FULL.search(text) for text in texts)
    return amount not in named and bool(named or in_full)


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
