"""Takes a real customer's details out of pasted text, as far as their shape gives them away."""

import re
from collections import Counter
from dataclasses import dataclass

from tillproof.core.money import DECIMALS

_NUMBER = r"(?:\d{1,3}(?:[.,'\u00a0\u202f]\d{3}){1,4}|\d{1,12})(?:[.,]\d{1,3})?(?!\d)"
# Codes are matched in capitals only, since `all`, `try` and `top` are currencies too.
_CODE = rf"(?-i:{'|'.join(sorted(code.upper() for code in DECIMALS))})|eur|usd|gbp|chf"
MONEY = (
    rf"(?:[€$£¥₹]|\b(?:{_CODE}))\s?{_NUMBER}"
    rf"|(?<![\w.,])(?:\d{{1,3}} (?=\d{{3}}\b))?{_NUMBER}(?:,-)?\s?"
    rf"(?:[€$£¥₹](?!\d)|(?:{_CODE}|euros?|dollars?|pounds?|yen)\b)"
)
DATE = r"\b(?:\d{4}-\d\d-\d\d|\d{1,2}[./]\d{1,2}[./](?:20)?\d\d)(?![.-]?\d)"
_NAME = r"(?-i:[A-ZÀ-Þ][^\W\d_]+(?:[ '-][A-ZÀ-Þ][^\W\d_]+){0,2})"

# In order of precedence: what to call it, its shape, and what takes its place.
_DETAILS = (
    ("email address", r"(?<![\w.+'%-])[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+", "{customer.email}"),
    ("link", r"https?://\S+", "[link]"),
    ("secret key", r"\b(?:[srp]k_(?:test|live)|whsec)_\w+", "[key]"),
    ("Stripe id", r"\b(?:pi|ch|py)_[a-z0-9_]{8,}", "{order.id}"),
    ("Stripe id", r"\b[a-z]{2,6}_(?:test_|live_)?(?=\w*(?-i:[A-Z0-9]))[a-z0-9]{12,}\w*", "[id]"),
    ("bank account", r"\b(?-i:[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?)\b", "[account]"),
    ("", f"{DATE}|{MONEY}", ""),
    (
        "order number",
        r"(?:(?<=order )|(?<=order no\. )|(?<=order number )|(?=#))#?(?=[\w-]{0,12}\d)[\w-]{4,}",
        "{order.order_number}",
    ),
    ("card number", r"\b\d(?:[ .\u00a0-]?\d){12,18}\b", "[card number]"),
    (
        "card number",
        r"(?:(?<=ending )|(?<=ending in )|(?<=ends in )|(?<=\*\* )|(?<=\*\*))\d{4}\b",
        "[last digits]",
    ),
    ("phone number", r"(?<!\w)\+?\(?\d(?:[ ()./\u00a0-]{0,2}\d){6,14}\b", "[phone number]"),
    (
        "name",
        rf"(?:(?<=name is )|(?<=regards, )|(?<=regards,\n)|(?<=thanks,\n)){_NAME}",
        "{customer.name}",
    ),
)
_ANY_DETAIL = re.compile(
    "|".join(f"(?P<detail{n}>{shape})" for n, (_, shape, _) in enumerate(_DETAILS)), re.IGNORECASE
)


@dataclass(frozen=True)
class Scrubbed:
    text: str
    replaced: Counter[str]
    """How many of each kind, such as `email address`."""


def scrub(text: str) -> Scrubbed:
    """Amounts and dates stay. `{order.…}` stands for the payment that the text is about."""
    replaced: Counter[str] = Counter()

    def stand_in(found: re.Match[str]) -> str:
        kind, _, replacement = _DETAILS[int(str(found.lastgroup).removeprefix("detail"))]
        if not kind:
            return found[0]
        replaced[kind] += 1
        return replacement

    return Scrubbed(_ANY_DETAIL.sub(stand_in, text), replaced)
