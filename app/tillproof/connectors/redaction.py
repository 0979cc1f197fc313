"""Keeps secrets that an agent echoes out of what we store and show."""

import re
from collections.abc import Iterable

HIDDEN = "[hidden]"
_SHORTEST = 4
_EXCERPT_CHARACTERS = 200
_MAX_PIECES = 100
# A value is also taken apart, since a scheme may be stripped from it or its punctuation escaped.
_PIECES = (re.compile(r"[^\s;,]+"), re.compile(r"[\w.~-]+"))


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


def _looks_like_a_key(piece: str) -> bool:
    if piece.isalpha() and piece[1:].islower():
        return len(piece) >= 16
    mixed = any(map(str.isdigit, piece)) and any(map(str.isalpha, piece))
    return len(piece) >= (8 if mixed else 12)


def _without(text: str, pieces: Iterable[str]) -> str:
    for piece in pieces:
        text = text.replace(piece, HIDDEN)
    return text
