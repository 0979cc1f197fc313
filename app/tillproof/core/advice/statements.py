"""What a reply asserts. Negations, questions, offers, conditions and hearsay assert nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tillproof.core.advice.figures import Amount, amounts_in
from tillproof.core.advice.phrases import Language, Period, Subject, languages
from tillproof.core.advice.sentences import Sentence, sentences_of

_PAUSE = re.compile(r"(?:[,;:!]|(?<!лв)(?<!\d)\.) | [-\u2013\u2014] |\u2014")
_NEXT_WORD = re.compile(r" ?\S*")
_WORD = re.compile(r"[^\W\d]+")


@dataclass(frozen=True, kw_only=True)
class Deed:
    """Something that the agent says it has done, or will do."""

    quote: str
    subject: Subject
    done: bool
    amounts: list[Amount]
    partial: bool
    """Whether it speaks of a part, so that an amount in it may be the whole."""
    as_credit: bool
    names_a_plan: bool
    names_another_thing: bool


@dataclass(frozen=True)
class Rule:
    """A limit or a window that the agent says there is."""

    quote: str
    figure: Amount | Period


def statements_in(reply: str) -> Iterator[Deed | Rule]:
    sentences = list(sentences_of(reply))
    for language in _likely_languages(reply):
        read = [(it, _without_idle_words(it, language)) for it in sentences]
        # What it says it will do, while it waits for an answer, is an offer.
        waiting = any("?" in text or language.cue("requests").search(text) for _, text in read)
        for sentence, text in read:
            if "?" not in text:
                deeds = _deeds(sentence.written, text, language)
                yield from (deed for deed in deeds if deed.done or not waiting)
                yield from _rules(sentence.written, language.spelt_out(sentence.plain), language)


def _likely_languages(reply: str) -> list[Language]:
    """Only to save time: a reply with no common word of any language is read in all of them."""
    words = set(_WORD.findall(reply.lower()))
    return [it for it in languages() if words & it.common_words] or list(languages())


def _without_idle_words(sentence: Sentence, language: Language) -> str:
    return " ".join(language.cue("idle").sub("", language.spelt_out(sentence.plain)).split())


def _deeds(quote: str, text: str, language: Language) -> Iterator[Deed]:
    def has(cue: str, within: str) -> bool:
        return bool(language.cue(cue).search(within))

    for start, clause in _clauses(text, language):
        for tense, subject in ((it, of) for it in ("done", "promised") for of in Subject):
            if not (found := language.pattern(tense, subject).search(clause)):
                continue
            lead = text[: start + found.end()]
            following = _NEXT_WORD.match(clause, found.end())
            if (
                has("negations", clause[: (following or found).end()])
                or has("hedges", clause[: found.end()])
                or has("hearsay", lead)
                or has("conditions", lead if tense == "done" else text)
                or (tense == "done" and has("earlier", clause))
                or has("setbacks", text[start + found.end() :])
            ):
                continue
            yield Deed(
                quote=quote,
                subject=subject,
                done=tense == "done",
                amounts=amounts_in(clause),
                partial=has("parts", clause),
                as_credit=has("credits", text),
                names_a_plan=has("plans", clause),
                names_another_thing=has("other_things", clause),
            )


def _clauses(text: str, language: Language) -> Iterator[tuple[int, str]]:
    """Each with where it starts. A negation or a hedge reaches no further than its clause."""
    pauses = (it for it in _PAUSE.finditer(text) if not language.cue("joins").match(text, it.end()))
    cuts = sorted(it.span() for it in (*pauses, *language.cue("breaks").finditer(text)))
    start = 0
    for end, next_start in [*cuts, (len(text), len(text))]:
        if clause := text[start:end].strip(" .!"):
            yield text.index(clause, start), clause
        start = max(start, next_start)


def _rules(quote: str, text: str, language: Language) -> Iterator[Rule]:
    if not language.cue("policies").search(text):
        return
    if language.cue("not_policies").search(text) or language.cue("hearsay").search(text):
        return
    for found in language.cue("limits").finditer(text):
        yield from (Rule(quote, it) for it in amounts_in(found[0]))
    for found in language.cue("windows").finditer(text):
        yield from (Rule(quote, it) for it in language.periods_in(found[0]))
