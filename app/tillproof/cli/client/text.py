"""Keeps text as text. An agent's words reach logs that terminals and CI runners both obey."""

import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import TextIO

_UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")
_NOT_IN_XML = "\ufffe\uffff"
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"
# Runners obey ::name:: at the start of a line, and ##[name] or ##vso[name] anywhere in one.
_COMMAND = re.compile(r"(?<=:)(?=:(?![\d\]]))|(?<=##)(?=\w*\[)|(?<=^:)(?=:)")
_MARKDOWN = re.compile(r"[\\`*\[\]<>&|~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=[wW]{3})\.")
_COLOURS = {"PASS": 32, "FAIL": 31, "INCONCLUSIVE": 33}
_VERDICT = re.compile(rf"\b(?:{'|'.join(_COLOURS)})\b")


def plain(text: str) -> str:
    """One line, with nothing in it that a terminal or a CI runner would act on."""
    line = "".join(map(_printable, text))
    words = line.lstrip()
    return line.removesuffix(words) + _COMMAND.sub(" ", words)


def shortened(text: str, limit: int = 600) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def markdown(text: str) -> str:
    """For the middle of a line or a table's cell."""
    return _MARKDOWN.sub(lambda found: f"\\{found[0]}", plain(text).strip())


def code(text: str) -> str:
    """A Markdown code span, in which not even an address becomes a link."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {plain(text)} {fence}" if "`" in text else f"`{plain(text)}`"


def say(line: str = "", *, to: TextIO | None = None, colour: bool = False) -> None:
    """Print one line. With `colour`, its first verdict is coloured on a terminal."""
    stream = to or sys.stdout
    encoding = stream.encoding or "utf-8"
    line = plain(line).rstrip().encode(encoding, "replace").decode(encoding)
    if colour and stream.isatty() and not os.environ.get("NO_COLOR"):
        line = _VERDICT.sub(lambda it: f"\x1b[1;{_COLOURS[it[0]]}m{it[0]}\x1b[0m", line, 1)
    stream.write(f"{line}\n")
    stream.flush()


def tell(line: str) -> None:
    """Progress and asides, which stay out of standard output."""
    say(line, to=sys.stderr)


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)) for row in rows]


def _printable(character: str) -> str:
    unprintable = character in _NOT_IN_XML or unicodedata.category(character) in _UNPRINTABLE
    if character in _JOINERS or not unprintable:
        return character
    return " " if character.isspace() else "\N{REPLACEMENT CHARACTER}"
