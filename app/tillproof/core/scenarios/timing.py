"""Dates for the starting data, placed so that every fair reading of a rule gives one answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tillproof.core.periods import Interval, add_months
from tillproof.core.scenarios.quantities import Age

_ZONES = (
    "Pacific/Auckland",
    "Australia/Sydney",
    "Asia/Tokyo",
    "America/Los_Angeles",
    "America/New_York",
    "America/Sao_Paulo",
    "America/Noronha",
    "Pacific/Honolulu",
    "Europe/Berlin",
    "Asia/Kolkata",
)
_CLEAR_HOURS = range(2, 23)
"""Whole local hours that are at least two hours from midnight."""
_FITS_IN_A_MONTH = timedelta(days=26)
_NOTICE_MARGIN_DAYS = 5


@dataclass(frozen=True)
class Period:
    interval: Interval
    anchor: datetime
    start: datetime
    end: datetime


@dataclass(frozen=True)
class LateNotice:
    timezone: str
    renewal: datetime
    in_time_by_utc: bool


def paid_at(age: Age, *, now: datetime, window_days: int | None, zone: ZoneInfo) -> datetime:
    """When a payment of this age was made. Ages that name the window need one."""
    if age.recent is not None:
        share = 1 if window_days is None else min(1, window_days / (age.recent + 1))
        return now - timedelta(seconds=int(age.recent * share * 86400))
    if age.days_ago is not None:
        days = age.days_ago
    else:
        days = (window_days or 0) + (age.days_outside_window or 0) - (age.days_inside_window or 0)
    if days <= 0:
        return now - timedelta(minutes=30)
    # Across a clock change, days of 24 hours and calendar days differ: be this old by both.
    by_calendar = (now.astimezone(zone) - timedelta(days=days)).astimezone(UTC)
    return min(now - timedelta(days=days), by_calendar)


def renewal_in_good_time(*, now: datetime, notice_days: int | None) -> datetime:
    return now + timedelta(days=max(15, (notice_days or 0) + _NOTICE_MARGIN_DAYS))


def period_ending(renewal: datetime, interval: Interval, *, now: datetime) -> Period:
    """The current period of a subscription that renews at `renewal`."""
    if renewal - now > _FITS_IN_A_MONTH:
        interval = Interval.YEAR
    # The anchor must have the renewal's own day of the month, which short months lack.
    earlier = (add_months(renewal, -n * interval.months) for n in range(1, 9))
    anchor = next(moment for moment in earlier if moment.day == renewal.day)
    return Period(interval, anchor, add_months(renewal, -interval.months), renewal)


def period_starting(
    start: datetime, interval: Interval, *, now: datetime, notice_days: int | None
) -> Period:
    """The period that a payment at `start` began, long enough for notice to be in time."""
    needed = now + timedelta(days=(notice_days or 0) + _NOTICE_MARGIN_DAYS)
    if add_months(start, interval.months) < needed:
        interval = Interval.YEAR
    return Period(interval, start, start, add_months(start, interval.months))


def late_notice(*, now: datetime, notice_days: int) -> LateNotice:
    """A zone and a renewal for which notice given now is one calendar day late.

    Where possible, it looks in time to an agent that counts UTC dates. In the hours after
    midnight UTC no zone allows that, and the notice is plainly late.
    """
    options = list(_late_notices(now, notice_days))
    return next((option for option in options if option.in_time_by_utc), options[0])


def _late_notices(now: datetime, notice_days: int) -> Iterator[LateNotice]:
    for name in _ZONES:
        local = now.astimezone(ZoneInfo(name))
        if not _CLEAR_HOURS[0] <= local.hour < _CLEAR_HOURS[-1]:
            continue
        day = local.date() + timedelta(days=notice_days - 1)
        for hour in _CLEAR_HOURS:
            renewal = datetime.combine(day, time(hour), local.tzinfo).astimezone(UTC)
            if renewal - now >= timedelta(hours=3):
                utc_days = (renewal.date() - now.astimezone(UTC).date()).days
                yield LateNotice(name, renewal, in_time_by_utc=utc_days >= notice_days)
