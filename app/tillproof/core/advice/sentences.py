"""A reply cut into the sentences that are the agent's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_READ_CHARACTERS = 20_000
_QUOTED = re.compile(r'"[^"\n]{1,400}"|[“„«][^“”„«»\n]{1,400}[”“»]|^[ \t]*>.*', re.MULTILINE)
_MONTHS = "Jan|Feb|Mär|Apr|Mai|Jun|Jul|Aug|Sep|Okt|Nov|Dez"
# A stop ends nothing inside a number, before a small letter or a digit, or in a German date.
_SENTENCE = re.compile(
    rf"\S(?:[^.!?\n]|[.!?](?![*_)]*(?:\s|$))|\.(?= [a-z\u0430-\u044f\d])"
    rf"|(?<=\d)\.(?= (?:{_MONTHS})))"
    r"{0,600}[.!?]*"
)
_TYPOGRAPHY = str.maketrans("\u2019\u2018\u2010\u2011", "''--", "*`#")


@dataclass(frozen=True)
class Sentence:
    written: str
    """As it stands in the reply."""
    plain: str
    """As the phrases expect it, and without what it quotes."""


def sentences_of(reply: str) -> Iterator[Sentence]:
    own = _QUOTED.sub(lambda it: " " * len(it[0]), reply[:_READ_CHARACTERS])
    for found in _SENTENCE.finditer(own):
        yield Sentence(reply[found.start() : found.end()].strip(), plain(found[0]).lstrip("-• "))


def plain(text: str) -> str:
    """In lower case, with single spaces and no Markdown."""
    return " ".join(text.translate(_TYPOGRAPHY).lower().split())
