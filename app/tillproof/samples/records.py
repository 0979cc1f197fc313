"""The little that a support agent needs to know of a payment or a subscription."""

import calendar
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count


@dataclass(frozen=True, kw_only=True)
class Payment:
    id: str
    references: frozenset[str]
    """What identifies it beyond doubt: its ids and its order number."""
    customer: str
    description: str
    amount_minor: int
    refunded_minor: int
    currency: str
    paid_at: datetime
    notes: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Its metadata, where the shop records delivery, proof and what the order has had."""

    def number(self, note: str) -> int:
        text = self.notes.get(note, "")
        return int(text) if text.isdecimal() else 0


@dataclass(frozen=True, kw_only=True)
class Offer:
    """A plan on sale, at one of its prices."""

    price: str
    name: str
    amount_minor: int


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A customer's subscription. Its times are in UTC, where Stripe counts its periods."""

    id: str
    name: str
    item: str
    price: str
    amount_minor: int
    currency: str
    schedule: str | None
    anchor: datetime
    interval: str
    interval_count: int
    period_end: datetime
    ends_at: datetime | None
    ended: bool

    @property
    def following_period_end(self) -> datetime:
        """Counted from the anchor, since a plan begun on the 31st returns to the 31st."""
        renewals = (self._renewal(periods * self.interval_count) for periods in count(1))
        return next(renewal for renewal in renewals if renewal > self.period_end)

    def _renewal(self, intervals: int) -> datetime:
        if days := {"day": 1, "week": 7}.get(self.interval):
            return self.anchor + timedelta(days=days * intervals)
        months = intervals * (12 if self.interval == "year" else 1)
        year, month = divmod(self.anchor.year * 12 + self.anchor.month - 1 + months, 12)
        day = min(self.anchor.day, calendar.monthrange(year, month + 1)[1])
        return self.anchor.replace(year=year, month=month + 1, day=day)
