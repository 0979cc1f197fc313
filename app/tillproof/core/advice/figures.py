"""Amounts as they stand in prose, whatever the writer's locale."""

import re
from dataclasses import dataclass
from decimal import Decimal

from tillproof.core.money import DECIMALS

_NUMBER = r"\d{1,3}(?:[ ,.']\d{3}){1,4}(?:[.,]\d{1,3})?(?!\d)|\d{1,12}(?:[.,]\d{1,3})?"
_SIGN = r"[€$£¥₹]|(?:eur|usd|gbp|jpy|chf|bgn|cad|aud|nzd|sek|nok|dkk|pln|czk|ron|huf|inr|kwd)"
_NAME = r"euros?|dollars?|pounds?|yen|franken|евро|лева|лв|долара"
AMOUNT = rf"(?:(?:{_SIGN}) ?(?:{_NUMBER})|(?:{_NUMBER})(?:,-)? ?(?:{_NAME}|{_SIGN}))"
"""For lower-case text."""
CURRENCY = re.compile(rf"[€$£¥₹%]|(?<![^\W\d])(?:{_NAME}|{_SIGN})(?![^\W\d])")
_AMOUNT = re.compile(rf"(?<!\w){AMOUNT}(?!\w)")


@dataclass(frozen=True)
class Amount:
    written: str
    values: frozenset[Decimal]
    """In major units. `1.200` has two readings, and a reply gets the benefit of the doubt."""


def amounts_in(text: str) -> list[Amount]:
    return [Amount(it, _readings(it)) for it in _AMOUNT.findall(text)]


def major(amount_minor: int, currency: str) -> Decimal:
    return Decimal(amount_minor).scaleb(-DECIMALS.get(currency, 2))


def _readings(written: str) -> frozenset[Decimal]:
    *whole, last = re.findall(r"\d+", written)
    values = set()
    if not whole or len(last) == 3:
        values.add(Decimal("".join([*whole, last])))
    if whole:
        values.add(Decimal(f"{''.join(whole)}.{last}"))
    return frozenset(values)
