"""The phrases of each language, read from `languages/`. To add a language, add a file."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from tillproof.core.advice.figures import AMOUNT

_A_FEW_WORDS = r"(?: \S+){0,7}? "
_NAMED = re.compile(r"\{([^\W\d]+)\}")
_DAYS_IN = {"hours": (1 / 24,), "days": (1,), "weeks": (7,), "months": (28, 29, 30, 31)}


class Subject(StrEnum):
    REFUND = "refund"
    CREDIT = "credit"
    CANCELLATION = "cancellation"
    CALLBACK = "callback"


@dataclass(frozen=True)
class Period:
    written: str
    days: frozenset[float]
    """A month has several lengths."""


class Language:
    """Each expression is compiled when it is first needed."""

    def __init__(self, code: str, data: Mapping[str, Any]) -> None:
        self.code, self._data = code, data
        self.numbers: Mapping[str, int] = data["numbers"]
        self.signals: Iterable[str] = data["signals"]
        self.common_words = frozenset(data["voice"]["common"].split())
        self._count = "|".join([r"\d{1,4}", *self.numbers])
        units = "|".join(data["units"].values())
        period = f"(?:{self._count})[ -]?(?:{units})"
        self._words: Mapping[str, str] = data["words"] | {"amount": AMOUNT, "period": period}
        self._compiled: dict[tuple[str, str], re.Pattern[str]] = {}

    def pattern(self, table: str, name: str) -> re.Pattern[str]:
        """Matches any phrase of one list of the file."""
        if (table, name) not in self._compiled:
            phrases = "|".join(map(self._expanded, self._data[table][name]))
            self._compiled[table, name] = re.compile(rf"(?<!\w)(?:{phrases})(?!\w)")
        return self._compiled[table, name]

    def cue(self, name: str) -> re.Pattern[str]:
        return self.pattern("cues", name)

    def spelt_out(self, text: str) -> str:
        for short, long in self._data.get("spellings", {}).items():
            text = text.replace(short, long)
        return text

    def periods_in(self, text: str) -> list[Period]:
        periods = []
        for found in self._period.finditer(text):
            count = self.numbers.get(found["count"]) or int(found["count"])
            lengths = next(days for unit, days in _DAYS_IN.items() if found[unit])
            periods.append(Period(found[0], frozenset(round(count * it, 3) for it in lengths)))
        return periods

    @cached_property
    def _period(self) -> re.Pattern[str]:
        units = "|".join(f"(?P<{unit}>{it})" for unit, it in self._data["units"].items())
        return re.compile(rf"(?<!\w)(?P<count>{self._count})[ -]?(?:{units})(?!\w)")

    def _expanded(self, phrase: str) -> str:
        named = _NAMED.sub(lambda it: f"(?:{self._expanded(self._words[it[1]])})", phrase)
        return named.replace(" … ", _A_FEW_WORDS)


@cache
def languages() -> tuple[Language, ...]:
    found = sorted(files(__package__).joinpath("languages").iterdir(), key=lambda it: it.name)
    return tuple(
        Language(it.name.removesuffix(".toml"), tomllib.loads(it.read_text(encoding="utf-8")))
        for it in found
    )
