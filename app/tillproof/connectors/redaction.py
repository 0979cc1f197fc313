"""Keeps secrets that an agent echoes out of what we store and show."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from tillproof.infra import live_keys

HIDDEN = "[hidden]"
_SHORTEST = 4
_EXCERPT_CHARACTERS = 200
_MAX_PIECES = 100
# A value is also taken apart, since a scheme may be stripped from it or its punctuation escaped.
_PIECES = (re.compile(r"[^\s;,]+"), re.compile(r"[\w.~-]+"))
# Known by their shape, since an agent also holds some that a call does not: a spare fixed key, an
# earlier signing secret, or a real key of Stripe's.
_KEYS = re.compile(r"[sr]k_(?:test|live)_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9+/]{20,}=*")


class Redactor:
    def __init__(self, values: Iterable[str]) -> None:
        pieces = {it for value in values for pattern in _PIECES for it in pattern.findall(value)}
        longest_first = sorted(pieces, key=lambda piece: (-len(piece), piece))[:_MAX_PIECES]
        self._pieces = [piece for piece in longest_first if len(piece) >= _SHORTEST]

    def error(self, text: str) -> str:
        """Hide all that could be secret. Error pages often echo the whole request."""
        return _without(text, self._pieces)

    def excerpt(self, body: bytes) -> str:
        """The start of a response, in quotes and on one line, for an error message."""
        # Hidden before it is cut, or the start of a secret would be left.
        whole = self.error(body.decode(errors="replace"))
        text = " ".join(whole[: _EXCERPT_CHARACTERS * 4].split())
        printable = "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text)
        more = "…" if len(printable) > _EXCERPT_CHARACTERS else ""
        return f"“{printable[:_EXCERPT_CHARACTERS]}{more}”" if printable else "an empty body"

    def reply(self, text: str) -> str:
        """Spare plain words and numbers, since the simulated customer and the grader read them."""
        return _without(text, filter(_looks_like_a_key, self._pieces))


def tokens_in(url: str) -> Iterator[str]:
    """What looks secret in a URL's query, which a "not found" page often repeats."""
    for pair in url.partition("?")[2].split("&"):
        value = pair.partition("=")[2]
        if "{{" not in value and _looks_like_a_key(value):
            yield from (value, unquote(value))


def _looks_like_a_key(piece: str) -> bool:
    if piece.isalpha() and piece[1:].islower():
        return len(piece) >= 16
    mixed = any(map(str.isdigit, piece)) and any(map(str.isalpha, piece))
    return len(piece) >= (8 if mixed else 12)


def _without(text: str, pieces: Iterable[str]) -> str:
    text = live_keys.withheld(_KEYS.sub(HIDDEN, text), instead=HIDDEN)
    for piece in pieces:
        text = text.replace(piece, HIDDEN)
    return text
