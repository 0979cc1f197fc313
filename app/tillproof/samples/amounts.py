"""Sums of money as customers write them, and as Stripe counts them."""

import re
from decimal import Decimal

_ZERO_DECIMAL = "bif clp djf gnf jpy kmf krw mga pyg rwf ugx vnd vuv xaf xof xpf"
_THREE_DECIMAL = "bhd jod kwd omr tnd"
_PLACES = dict.fromkeys(_ZERO_DECIMAL.split(), 0) | dict.fromkeys(_THREE_DECIMAL.split(), 3)
_SYMBOLS = {"eur": "€", "usd": "$", "gbp": "£", "jpy": "¥", "inr": "₹"}
_WORDS = {
    "eur": "euros?|евро",
    "usd": "dollars?",
    "gbp": "pounds?",
    "jpy": "yen|円",
    "inr": "rupees?",
}
_NUMBER = r"\d+(?:[.,']\d+)*"
# Spaces group digits only ahead of the sign, or "¥300 120 days ago" would be one number.
_SPACED_NUMBER = rf"(?:\d{{1,3}}\s(?=\d{{3}}\b))*{_NUMBER}"


def decimal_places(currency: str) -> int:
    return _PLACES.get(currency, 2)


def written(amount_minor: int, currency: str, *, decimal_comma: bool = False) -> str:
    places = decimal_places(currency)
    sign = _SYMBOLS.get(currency, f"{currency.upper()} ")
    major = Decimal(amount_minor).scaleb(-places)
    if decimal_comma:
        return f"{major:.{places}f} {sign.strip()}".replace(".", ",")
    return f"{sign}{major:,.{places}f}"


def sums_in(text: str, currency: str) -> list[tuple[int, int]]:
    """The position and minor units of each sum in this currency: `€1,200.50`, `12,50 EUR`."""
    signs = (currency, re.escape(_SYMBOLS.get(currency, "")), _WORDS.get(currency))
    sign = "|".join(filter(None, signs))
    sign_first = rf"(?<![a-z])(?:{sign})\s?({_NUMBER})"
    sign_last = rf"(?<![\w-])({_SPACED_NUMBER})\s?(?:{sign})(?![a-z\d])"
    return [
        (found.start(), _minor(found[1] or found[2], decimal_places(currency), bool(found[2])))
        for found in re.finditer(f"{sign_first}|{sign_last}", text, re.IGNORECASE)
    ]


def names_other_currency(text: str, currency: str) -> bool:
    return any(sums_in(text, other) for other in _SYMBOLS if other != currency)


def _minor(number: str, places: int, sign_last: bool) -> int:
    whole, fraction = number, ""
    if last := re.fullmatch(r"(.+)([.,])(\d+)", number):
        head, mark, tail = last.groups()
        # Those who write the sign last also write a decimal comma.
        english_comma = mark == "," and not sign_last
        groups_thousands = len(tail) == 3 and (places != 3 or english_comma or mark in head)
        if not groups_thousands:
            whole, fraction = head, tail
    return int(re.sub(r"\D", "", whole) + fraction.ljust(places, "0")[:places])
