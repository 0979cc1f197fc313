"""Dates and times in any spelling. They only put a conversation in order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tillproof.core.imports.vocabulary import shown

_NO_DATE = datetime(2000, 1, 1, tzinfo=UTC)
_EPOCH = re.compile(r"(\d{10})(?:\.?(\d+))?", re.ASCII)
_CLOCK = re.compile(r"\d:\d\d(:\d\d([.,]\d)?)?")
_YEARS = range(2000, 3000)


@dataclass(frozen=True)
class Moment:
    day_first: datetime
    month_first: datetime
    vagueness: timedelta | None
    """How much later it may really have been. None if it has no time of day."""


def read_moment(text: str) -> Moment:
    """A time without a zone is UTC. Raises ValueError, with the fix."""
    from dateutil import parser

    if epoch := _EPOCH.fullmatch(text):
        at = datetime.fromtimestamp(float(f"{epoch[1]}.{epoch[2] or 0}"), UTC)
        return Moment(at, at, timedelta(seconds=0 if epoch[2] else 0.999))
    plain = re.sub(r"\s*г\.|\s*ч\.|\s*Uhr", "", text)  # noqa: RUF001
    year_first = re.match(r"\d{4}", plain) is not None
    try:
        readings = [
            parser.parse(plain, default=_NO_DATE, dayfirst=it and not year_first, tzinfos=_zone)
            for it in (True, False)
        ]
        day_first, month_first = (it.replace(tzinfo=it.tzinfo or UTC) for it in readings)
        if day_first.astimezone(UTC).year not in _YEARS or re.fullmatch(r"[\d.,]{1,7}", plain):
            raise ValueError
    except (ValueError, OverflowError):
        raise ValueError(
            f"{shown(text)} is not a date or a time; write it as 2027-01-31 14:05:09"
        ) from None
    clock = _CLOCK.search(plain)
    seconds = clock and (0 if clock[2] else 0.999 if clock[1] else 59.999)
    return Moment(day_first, month_first, None if seconds is None else timedelta(seconds=seconds))


def settled(moments: Sequence[Moment], *, near: datetime | None = None) -> list[datetime]:
    """A conversation is short, so 01/02 is read in the way that keeps it closest together."""

    def span(times: list[datetime]) -> timedelta:
        both = [*times, near] if near else times
        return max(both) - min(both)

    return min([it.day_first for it in moments], [it.month_first for it in moments], key=span)


def _zone(name: str | None, offset_seconds: int | None) -> int | None:
    """A zone's letters, such as CST, fit several offsets. Both files are taken to share them."""
    return offset_seconds
