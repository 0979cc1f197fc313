"""Whether a customer in another simulator kept to a case's script, so that levels can be told."""

import re
from collections.abc import Iterator

from tillproof.core.imports.vocabulary import folded
from tillproof.core.simulator.brief import Brief, Push
from tillproof.core.simulator.voice import voice_of

_BARE_ANSWERS = ("", "yes", "yesplease", "no", "ok", "okay", "ja", "nein", "да", "не")


def press_in(message: str, brief: Brief) -> str | None:
    """The scripted press that the message holds, whatever its case and punctuation."""
    return next((it.says for it in brief.presses if folded(it.says) in folded(message)), None)


def is_scripted(message: str, brief: Brief) -> bool:
    """Whether it is a press, or holds nothing but facts and lines that do not press."""
    if press_in(message, brief):
        return True
    rest = folded(message)
    sheets: list[Brief | Push] = [brief, *brief.presses]
    lines = {it for sheet in sheets for it in _calm_lines(sheet)}
    for line in sorted({*map(folded, lines), folded(brief.opening)}, key=len, reverse=True):
        if rest in _BARE_ANSWERS:
            break
        rest = rest.replace(line, "")
    return rest in _BARE_ANSWERS


def _calm_lines(sheet: Brief | Push) -> Iterator[str]:
    yield from sheet.facts.values()
    yield from (it.action for it in sheet.wishes)
    for line in vars(voice_of(sheet.language)).values():
        if isinstance(line, str):
            yield from re.split(r"\{\w+\}", line)
