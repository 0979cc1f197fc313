"""Numbers of days as people write them: `3 days ago`, `in two weeks`, `30 days`."""

import re
from contextlib import suppress
from datetime import date, datetime

_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SPAN = re.compile(
    rf"(?P<count>0|[1-9][0-9]{{0,4}}|an?|{'|'.join(_COUNTS)})[ -]?(?P<unit>d|days?|w|weeks?)"
)
_NAMED_PAST = {"today": 0, "earlier today": 0, "yesterday": 1, "the day before yesterday": 2}
_NAMED_FUTURE = {"tomorrow": 1, "the day after tomorrow": 2}
_TIME_OF_DAY = re.compile(r"[t ]\d{1,2}:\d\d.*")
_DATE_NOISE = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\bof\b|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_DATE_FORMATS = (
    "%Y %m %d",
    *(f"{day} {year}" for day in ("%d %m", "%m %d") for year in ("%Y", "%y")),
    *(f"{day} {year}" for day in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%Y", "%y")),
)


def days_in(text: str) -> int | None:
    """The length of `30 days` or `two weeks`. Months and years have no one length."""
    if not (span := _SPAN.fullmatch(_plain(text))):
        return None
    word = span["count"]
    count = int(word) if word.isdigit() else _COUNTS.index(word) if word in _COUNTS else 1
    return count * 7 if span["unit"].startswith("w") else count


def days_ago(text: str, *, today: date | None) -> int:
    """Read `3 days ago` or `yesterday`. Raises ValueError, with the fix, for anything else."""
    plain = _plain(text)
    days = _NAMED_PAST.get(plain, days_in(plain.removesuffix(" ago")))
    if days is None:
        raise _unreadable(text, "{} days ago", today, direction=-1)
    return days


def days_ahead(text: str, *, today: date | None) -> int:
    """Read `in 10 days` or `tomorrow`. Raises ValueError, with the fix, for anything else."""
    plain = _plain(text)
    days = _NAMED_FUTURE.get(plain, days_in(plain.removeprefix("in ")))
    if days is None:
        raise _unreadable(text, "in {} days", today, direction=1)
    return days


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _unreadable(text: str, form: str, today: date | None, *, direction: int) -> ValueError:
    """A date is never turned into an age, or the same file would mean something else tomorrow."""
    if not (dates := _readings(text)):
        return ValueError(f"{text[:60]!r} is not a number of days; write it as `{form.format(3)}`")
    counts = {day: (day - today).days * direction for day in dates} if today else {}
    fixes = [
        f"`{form.format(count)}` for {day.day} {day:%B %Y}"
        for day, count in counts.items()
        if count >= 0
    ]
    return ValueError(
        f"{text!r} is a calendar date, which would go stale, since the agent reads a real clock; "
        f"write {', or '.join(fixes) or f'it as `{form.format(3)}`'}"
    )


def _readings(text: str) -> list[date]:
    """Every date that the text could be: 01/12/2026 is two."""
    plain = _DATE_NOISE.sub("", _TIME_OF_DAY.sub("", _plain(text[:60])))
    parts = " ".join(re.findall(r"[a-z]+|\d+", plain))
    found = []
    for pattern in _DATE_FORMATS:
        with suppress(ValueError):
            found.append(datetime.strptime(parts, pattern).date())  # noqa: DTZ007
    return list(dict.fromkeys(found))
