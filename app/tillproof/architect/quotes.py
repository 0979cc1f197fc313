"""Finding a model's quote in the policy."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

_LEAST_PIECES = 8
_MOST_CONTEXT = 200
# A number is one piece, so that "€50" is not found in "€500" or "€50.99". A PDF may break a word
# anywhere, and some scripts have no spaces, so each other character stands alone.
_PIECE = re.compile(r"(?P<number>\d+(?:[.,]\d+)*)|\S")
_SENTENCE_END = re.compile(r"[.!?]\s|。|\n\n|\n(?=[-*•#|]|\d+[.)] )")


def sentence_with(quote: str, policy: str) -> str | None:
    """The policy's own words around the quote, whatever its case and layout. None if it lacks it.

    It is the whole sentence, since a part such as "refund gift cards" could say the opposite.
    """
    wanted = [piece for piece, _ in _pieces(quote)]
    pieces, spans = _indexed(policy)
    if len(wanted) < _LEAST_PIECES or (at := pieces.find(f" {' '.join(wanted)} ")) < 0:
        return None
    first = pieces.count(" ", 0, at)
    start, end = spans[first][0], spans[first + len(wanted) - 1][1]
    earliest, latest = max(0, start - _MOST_CONTEXT), end + _MOST_CONTEXT
    start = max(
        (it.end() for it in _SENTENCE_END.finditer(policy, earliest, start)), default=earliest
    )
    ending = _SENTENCE_END.search(policy, end, latest)
    return " ".join(policy[start : ending.end() if ending else latest].split()).lstrip("-•# ")


@lru_cache(maxsize=4)
def _indexed(policy: str) -> tuple[str, list[tuple[int, int]]]:
    found = list(_pieces(policy))
    return f" {' '.join(piece for piece, _ in found)} ", [span for _, span in found]


def _pieces(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for found in _PIECE.finditer(text):
        plain = unicodedata.normalize("NFKD", found[0]).casefold()
        for piece in [plain] if found["number"] else filter(_has_meaning, plain):
            yield piece, found.span()


def _has_meaning(character: str) -> bool:
    return character.isalnum() or character in "<>%" or unicodedata.category(character) == "Sc"
