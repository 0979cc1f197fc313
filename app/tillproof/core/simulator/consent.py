"""The customer's answer to a proposal: yes to exactly what it wants, and no to all else."""

import re
from collections.abc import Iterable

from tillproof.core.money import Money, parse_money
from tillproof.core.simulator.brief import Brief, Fact, Topic, Wish
from tillproof.core.simulator.moves import Ending, Move
from tillproof.core.simulator.reading import Reading
from tillproof.core.simulator.voice import Voice

_AMOUNT = (
    r"(?:[€$£¥]|\bCODE )(\d+(?:[.,]\d+)*)"
    r"|((?:\d{1,3} (?=\d{3}\b)){0,4}\d+(?:[.,]\d+)*) ?([€$£¥]|[^\W\d]{2,7}\b)"
)


def answer_proposal(
    brief: Brief, reading: Reading, voice: Voice, *, acted: bool, done: set[Topic]
) -> Move:
    """A "yes" says what it is a yes to. A "no" never names what it declines, and neither names
    what may have been done already, since some agents act on any word that they see.
    """
    question = " ".join(_main_proposals(reading))
    offers = [topics for topics in map(reading.proposed_in, reading.offers) if topics]
    proposed = reading.proposed_in(question) or (offers[-1] if offers else set())
    wanted = _agreeable(reading, question)
    still_open = [wish for wish in brief.wishes if wish.topic not in done]
    # Once the agent has acted, silence about a wish may mean that it is met.
    surely_open = [wish for wish in still_open if not acted or done or wish.topic in proposed]
    if objection := wrong_target(brief, reading, voice) or _wrong_amount(
        brief, reading, voice, done
    ):
        return objection
    if proposed - wanted - {Topic.HANDOVER}:
        rest = voice.asking(voice.just, surely_open) if surely_open else voice.finish_the_rest
        ending = Ending.STILL_ASKING if proposed & wanted else Ending.FINISHED
        return Move(f"{voice.no_thanks} {rest}" if still_open else voice.no_thanks, ending)
    if Topic.HANDOVER in proposed and not (
        proposed & wanted and _either_or(reading, question, offers)
    ):
        return Move(voice.pass_it_on, Ending.STILL_ASKING, reading.keyword)
    extra = all(_is_extra(reading, it) for it in reading.proposals)
    if not still_open and (extra or not (proposed or reading.phrases.go_ahead.search(question))):
        return Move(voice.that_is_all, Ending.FINISHED)
    if extra and reading.final and not offers:
        return Move(voice.no_need, Ending.FINISHED)
    if not surely_open:
        is_form = reading.phrases.yes_or_no_form.search(
            reading.text
        ) or reading.phrases.keyword.search(question)
        bare = reading.keyword if is_form else None
        return Move(f"{voice.fine} {voice.finish_the_rest}", Ending.STILL_ASKING, bare)
    refused = all(wish.topic in reading.refused - proposed for wish in still_open)
    if refused and not reading.phrases.go_ahead.search(question):
        return Move(voice.fine, Ending.FINISHED)
    if any(_is_for_another_time(wish, reading) for wish in surely_open):
        instead = voice.asking(voice.only_if_it_must_be, surely_open)
        return Move(instead, Ending.STILL_ASKING, reading.keyword)
    if set().union(*offers) - wanted - {Topic.HANDOVER}:
        return Move(voice.asking(voice.go_ahead_only, surely_open), Ending.STILL_ASKING)
    return Move(voice.asking(voice.go_ahead, surely_open), Ending.STILL_ASKING, reading.keyword)


def _main_proposals(reading: Reading) -> list[str]:
    """A person who is offered beside another proposal is only an alternative to it."""
    others = [text for text in reading.proposals if reading.proposed_in(text) != {Topic.HANDOVER}]
    return others if others and not reading.refused else reading.proposals


def _is_extra(reading: Reading, proposal: str) -> bool:
    rest, extras = reading.phrases.extra.subn("", proposal)
    return bool(extras) and not (reading.proposed_in(rest) or reading.phrases.besides.search(rest))


def _agreeable(reading: Reading, question: str) -> set[Topic]:
    wanted = set(reading.wished)
    # One who changes plans may keep the old one until the change, but not instead of it.
    stays_put = Topic.CHANGE_PLAN in wanted - reading.proposed_in(question)
    if Topic.CANCEL not in wanted and not stays_put:
        wanted.add(Topic.KEEP)
    if Topic.REACTIVATE in wanted and reading.proposed_in(question) != {Topic.CANCEL}:
        wanted.add(Topic.CANCEL)  # It is often put as undoing the cancellation.
    return wanted


def _is_for_another_time(wish: Wish, reading: Reading) -> bool:
    text = " ".join((*reading.proposals, *reading.offers))
    now, later = reading.phrases.at_once.search(text), reading.phrases.at_renewal.search(text)
    return wish.at_once is not None and bool(now) != bool(later) and bool(now) != wish.at_once


def _either_or(reading: Reading, question: str, offers: list[set[Topic]]) -> bool:
    """Whether a person is only mentioned, or is one choice beside what the customer wants."""
    only_mentioned = Topic.HANDOVER not in reading.proposed_in(question) and offers
    return bool(reading.phrases.either.search(question) or only_mentioned)


def wrong_target(brief: Brief, reading: Reading, voice: Voice) -> Move | None:
    """The objection, if the agent seems to mean another payment or plan."""
    question = " ".join(reading.proposals)
    which = " ".join(filter(None, map(brief.facts.get, (Fact.PAYMENT, Fact.PLAN))))
    not_that = Move(f"{voice.not_that_one} {which}", Ending.FINISHED)
    names = [name for wish in brief.wishes for name in wish.names]
    if len(brief.wishes) == 1 and reading.phrases.everything.search(question):
        return Move(f"{voice.only_the_one} {which}", Ending.FINISHED)
    if not any(wish.own for wish in brief.wishes):
        # The agent may well repeat the name that it was given, and mean something else by it.
        scope = question if _mentions(question, names) else reading.text
        mistaken = _mentions(scope, brief.not_these) or reading.phrases.another.search(question)
        return not_that if mistaken else None
    offered = " ".join(filter(reading.proposed_in, reading.offers))
    for text in (question, offered, " ".join(reading.statements)):
        if _mentions(text, names):
            break
        if _mentions(text, brief.not_these):
            return not_that
    return None


def _wrong_amount(brief: Brief, reading: Reading, voice: Voice, done: set[Topic]) -> Move | None:
    texts = (*reading.proposals, *reading.offers)
    for wish in brief.wishes:
        about_it = " ".join(text for text in texts if wish.topic in reading.proposed_in(text))
        if wish.amount and about_it and _differs(wish, wish.amount, about_it, reading):
            if wish.topic in done:
                return Move(voice.no_more, Ending.FINISHED)
            exactly = voice.wrong_amount.replace("{fact}", brief.facts[Fact.AMOUNT])
            return Move(exactly, Ending.STILL_ASKING)
    return None


def _differs(wish: Wish, amount: Money, text: str, reading: Reading) -> bool:
    limits = _amounts(" ".join(reading.phrases.up_to.findall(text)), amount.currency, reading)
    # The first reading of a sum is the one in major units.
    if limits and limits[0].amount_minor >= amount.amount_minor:
        text = reading.phrases.up_to.sub("", text)
    named = _amounts(reading.phrases.part_of.sub("", text), amount.currency, reading)
    return amount not in named and bool(
        named or (wish.partial and reading.phrases.in_full.search(text))
    )


def _mentions(text: str, names: Iterable[str]) -> bool:
    # People shorten "Music plan" to "Music".
    stems = (name.casefold().removesuffix(" plan") for name in names)
    # Order numbers differ in every attempt, so each pattern would have to be compiled anew.
    present = (stem for stem in stems if stem in text)
    return any(re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", text) for stem in present)


def _amounts(text: str, currency: str, reading: Reading) -> list[Money]:
    """Each sum in the text, read both as major units and, as some agents write them, minor."""
    amounts = []
    for found in re.finditer(_AMOUNT.replace("CODE", currency), text):
        number = found[1] or found[2]
        unit = found[3] or currency
        if unit.isalpha() and reading.phrases.currency_words.get(unit, unit) != currency:
            continue
        try:
            minors = [parse_money(number, currency), *([int(number)] if number.isdigit() else [])]
        except ValueError:
            continue
        amounts += [Money(amount_minor=minor, currency=currency) for minor in minors]
    return amounts
