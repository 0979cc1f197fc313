"""What time that goes unbilled is worth to the customer."""

from datetime import datetime
from fractions import Fraction
from math import ceil

from tillproof.core.evidence.ledger import LedgerPause, LedgerSubscription
from tillproof.core.periods import periods_between


def trial_worth_minor(held: LedgerSubscription, trial_end: datetime) -> int:
    """The time from the next renewal to `trial_end`. Paid time that it frees is a proration."""
    return int(held.amount_minor * _periods_until(held, trial_end))


def pause_worth_minor(held: LedgerSubscription, pause: LedgerPause | None) -> int:
    """Each renewal that falls in the pause goes unbilled. One without an end counts one."""
    if pause is None:
        return 0
    skipped = ceil(_periods_until(held, pause.resumes_at)) if pause.resumes_at else 1
    return held.amount_minor * skipped


def _periods_until(held: LedgerSubscription, end: datetime) -> Fraction:
    if held.renews_at is None or not held.plan:
        return Fraction(0)
    return periods_between(held.renews_at, end, held.plan[0].interval)
