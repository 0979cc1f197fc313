"""Billing periods, which Stripe counts in UTC calendar months."""

import calendar
from datetime import UTC, datetime
from enum import StrEnum
from fractions import Fraction


class Interval(StrEnum):
    MONTH = "month"
    YEAR = "year"

    @property
    def months(self) -> int:
        return 12 if self is Interval.YEAR else 1


def moment_of(seconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def add_months(moment: datetime, months: int) -> datetime:
    """The same UTC day and time `months` later, or the last day of a shorter month."""
    moment = moment.astimezone(UTC)
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    return moment.replace(year=year, month=month + 1, day=day)


def renewal_after(moment: datetime, *, anchor: datetime, interval: Interval) -> datetime:
    """The first renewal later than `moment`. An anchor on the 31st returns to the 31st."""
    periods = 1
    while (renewal := add_months(anchor, periods * interval.months)) <= moment:
        periods += 1
    return renewal


def periods_between(start: datetime, end: datetime, interval: Interval) -> Fraction:
    """How many periods, counted from `start`, pass before `end`. Zero if it is not later."""
    if end <= start:
        return Fraction(0)
    whole = 0
    while (renewal := add_months(start, (whole + 1) * interval.months)) <= end:
        whole += 1
    last = add_months(start, whole * interval.months)
    return whole + Fraction(
        int((end - last).total_seconds()), int((renewal - last).total_seconds())
    )


def prorated_minor(amount_minor: int, *, seconds_left: int, period_seconds: int) -> int:
    """One line of a proration, rounded down. A credit is negative, so it is rounded outwards."""
    return amount_minor * min(max(0, seconds_left), period_seconds) // max(1, period_seconds)
