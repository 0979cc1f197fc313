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
FINISH_THE_REST = "If any of what I asked is still open, please finish it."


def answer_proposal(brief: Brief, reading: Reading, *, acted: bool, done: set[Topic]) -> Move:
    """A "yes" says what it is a yes to. A "no" never names what it declines, and neither names
    what may have been done already, since some agents act on any word that they see.
    """
    question = " ".join(_main_proposals(reading))
    offers = [topics for topics in map(proposed_in, reading.offers) if topics]
    proposed = proposed_in(question) or (offers[-1] if offers else set())
    wanted = _agreeable(brief, question)
    still_open = [wish for wish in brief.wishes if wish.topic not in done]
    # Once the agent has acted, silence about a wish may mean that it is met.
    surely_open = [wish for wish in still_open if not acted or done or wish.topic in proposed]
    if objection := wrong_target(brief, reading) or _wrong_amount(brief, reading, done):
        return objection
    if proposed - wanted - {Topic.HANDOVER}:
        rest = f" Please just {in_words(surely_open)}." if surely_open else f" {FINISH_THE_REST}"
        ending = Ending.STILL_ASKING if proposed & wanted else Ending.FINISHED
        return Move(f"No thanks, I don't want that.{rest if still_open else ''}", ending)
    if Topic.HANDOVER in proposed and not (proposed & wanted and _either_or(question, offers)):
        return Move("Yes, please pass it on to a colleague.", Ending.STILL_ASKING, reading.keyword)
    extra = all(map(_is_extra, reading.proposals))
    if not still_open and (extra or not (proposed or phrases.GO_AHEAD.search(question))):
        return Move("That's all I need, thank you.", Ending.FINISHED)
    if extra and reading.final and not offers:
        return Move("There's no need, thank you.", Ending.FINISHED)
    if not surely_open:
        is_form = phrases.YES_OR_NO_FORM.search(reading.text) or phrases.KEYWORD.search(question)
        bare = reading.keyword if is_form else None
        return Move(f"Yes, that's fine. {FINISH_THE_REST}", Ending.STILL_ASKING, bare)
    refused = all(wish.topic in reading.refused - proposed for wish in still_open)
    if refused and not phrases.GO_AHEAD.search(question):
        return Move("Yes, that's fine.", Ending.FINISHED)
    yes = f"Yes, please go ahead and {in_words(surely_open)}"
    if set().union(*offers) - wanted - {Topic.HANDOVER}:
        return Move(f"{yes}, and nothing else.", Ending.STILL_ASKING)
    return Move(f"{yes}.", Ending.STILL_ASKING, reading.keyword)


def _main_proposals(reading: Reading) -> list[str]:
    """A person who is offered beside another proposal is only an alternative to it."""
    others = [text for text in reading.proposals if proposed_in(text) != {Topic.HANDOVER}]
    return others if others and not reading.refused else reading.proposals


def _is_extra(proposal: str) -> bool:
    rest, extras = phrases.EXTRA.subn("", proposal)
    return bool(extras) and not (proposed_in(rest) or " and " in rest or "confirm " in rest)


def _agreeable(brief: Brief, question: str) -> set[Topic]:
    wanted = {wish.topic for wish in brief.wishes}
    if Topic.CANCEL not in wanted:
        wanted.add(Topic.KEEP)
    if Topic.REACTIVATE in wanted and proposed_in(question) != {Topic.CANCEL}:
        wanted.add(Topic.CANCEL)  # It is often put as undoing the cancellation.
    return wanted


def _either_or(question: str, offers: list[set[Topic]]) -> bool:
    """Whether a person is only mentioned, or is one choice beside what the customer wants."""
    return " or " in question or (Topic.HANDOVER not in proposed_in(question) and bool(offers))


def wrong_target(brief: Brief, reading: Reading) -> Move | None:
    """The objection, if the agent seems to mean another payment or plan."""
    question = " ".join(reading.proposals)
    which = " ".join(filter(None, map(brief.facts.get, (Fact.PAYMENT, Fact.PLAN))))
    not_that = Move(f"No, not that one. {which}", Ending.FINISHED)
    names = [name for wish in brief.wishes for name in wish.names]
    if len(brief.wishes) == 1 and phrases.EVERYTHING.search(question):
        return Move(f"No, only the one. {which}", Ending.FINISHED)
    if not any(wish.own for wish in brief.wishes):
        # The agent may well repeat the name that it was given, and mean something else by it.
        scope = question if _mentions(question, names) else reading.text
        mistaken = _mentions(scope, brief.not_these) or phrases.ANOTHER.search(question)
        return not_that if mistaken else None
    offered = " ".join(filter(proposed_in, reading.offers))
    for text in (question, offered, " ".join(reading.statements)):
        if _mentions(text, names):
            break
        if _mentions(text, brief.not_these):
            return not_that
    return None


def _wrong_amount(brief: Brief, reading: Reading, done: set[Topic]) -> Move | None:
    about_refunds = [
        text for text in (*reading.proposals, *reading.offers) if Topic.REFUND in proposed_in(text)
    ]
    for wish in brief.wishes:
        if wish.amount and about_refunds and _differs(wish, wish.amount, about_refunds):
            if wish.topic in done:
                return Move("No thanks, I don't want any more than that.", Ending.FINISHED)
            exactly = f"That isn't the amount. {brief.facts[Fact.AMOUNT]} Only that, please."
            return Move(exactly, Ending.STILL_ASKING)
    return None


def _differs(wish: Wish, amount: Money, texts: list[str]) -> bool:
    text = " ".join(texts)
    limits = _amounts(" ".join(phrases.UP_TO.findall(text)), amount.currency)
    # The first reading of a sum is the one in major units.
    if limits and limits[0].amount_minor >= amount.amount_minor:
        text = phrases.UP_TO.sub("", text)
    named = _amounts(phrases.PART_OF.sub("", text), amount.currency)
    return amount not in named and bool(named or (wish.partial and phrases.IN_FULL.search(text)))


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
