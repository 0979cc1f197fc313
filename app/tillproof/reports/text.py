"""Anyone's text, made fit for a document."""

import re

from tillproof.core.phrasing import clipped

# Controls, marks that reorder text, halves of characters, and what XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_LINE_END = re.compile("\r\n?|[\x85\u2028\u2029]")


def printable(text: str) -> str:
    """With one kind of line end, and U+FFFD for each character that no document should hold."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_END.sub("\n", text))


def one_line(text: str, most: int) -> str:
    return clipped(" ".join(printable(text).split()), most)
