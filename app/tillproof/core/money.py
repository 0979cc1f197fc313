"""Money is an integer of minor units with a lower-case currency code, as Stripe has it."""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator

from tillproof.core.model import Value

_ZERO_DECIMAL = "bif clp djf gnf jpy kmf krw mga pyg rwf ugx vnd vuv xaf xof xpf"
_THREE_DECIMAL = "bhd jod kwd omr tnd"
_TWO_DECIMAL = """
    aed afn all amd ang aoa ars aud awg azn bam bbd bdt bgn bmd bnd bob brl bsd bwp byn bzd cad
    cdf chf cny cop crc cve czk dkk dop dzd egp etb eur fjd fkp gbp gel gip gmd gtq gyd hkd hnl
    htg huf idr ils inr isk jmd kes kgs khr kyd kzt lak lbp lkr lrd lsl mad mdl mkd mmk mnt mop
    mur mvr mwk mxn myr mzn nad ngn nio nok npr nzd pab pen pgk php pkr pln qar ron rsd rub sar
    sbd scr sek sgd shp sle sos srd std szl thb tjs top try ttd twd tzs uah usd uyu uzs wst xcd
    xcg yer zar zmw
"""
DECIMALS: dict[str, int] = {
    code: places
    for places, codes in ((0, _ZERO_DECIMAL), (2, _TWO_DECIMAL), (3, _THREE_DECIMAL))
    for code in codes.split()
}
"""Decimal places by currency. Where Stripe and ISO 4217 differ, this follows Stripe."""

_SYMBOLS = {"eur": "€", "usd": "$", "gbp": "£", "jpy": "¥"}
_SIGNS_ALSO_TYPED = {
    "aud": "a$ au$", "brl": "r$", "cad": "c$ ca$", "chf": "fr sfr", "cny": "¥ 元", "czk": "kč",
    "eur": "euro euros", "gbp": "pound pounds", "inr": "₹ rs", "jpy": "￥ 円 yen", "krw": "₩",
    "nzd": "nz$", "pln": "zł", "usd": "us$ dollar dollars",
    **dict.fromkeys(("dkk", "isk", "nok", "sek"), "kr"),
}  # fmt: skip
# The dash of "50,-", a round amount in much of Europe, and the stop of "Fr." or "kr.".
_IDLE_MARKS = re.compile(r"(?<=\d)[.,][-\u2013\u2014]{1,2}(?!\d)|(?:(?<=[fk]r)|(?<=\brs))\.")
_DOLLARS = frozenset({"aud", "cad", "hkd", "mxn", "nzd", "sgd"})
_LONGEST_AMOUNT = 100
_TYPED = re.compile(r"(?P<before>[^\d.,-]*)(?P<number>\d(?:[\d.,' ]*\d)?)(?P<after>[^\d.,-]*)")
_GROUPED = re.compile(r"\d+|[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}(?:(?P=mark)\d{3})*")


def _known_currency(code: str) -> str:
    if (known := code.strip().lower()) not in DECIMALS:
        raise ValueError(f"{code!r} is not a currency that Stripe takes; use a code such as EUR")
    return known


Currency = Annotated[str, AfterValidator(_known_currency)]


class Money(Value):
    amount_minor: int
    currency: str

    def __str__(self) -> str:
        return format_money(self.amount_minor, self.currency)


def smallest_step(currency: str) -> int:
    """The least amount, in minor units, by which two payments in this currency can differ."""
    if currency == "isk":
        return 100
    return 10 if DECIMALS[currency] == 3 else 1


def format_money(amount_minor: int, currency: str) -> str:
    """Write an amount for people: `€50.00`, `¥5,000`, `CHF 12.50`."""
    places = DECIMALS.get(currency, 2)
    number = f"{Decimal(abs(amount_minor)).scaleb(-places):,.{places}f}"
    sign = "-" if amount_minor < 0 else ""
    return f"{sign}{_SYMBOLS.get(currency, currency.upper() + ' ')}{number}"


def parse_money(text: str, currency: str) -> int:
    """Read an amount as people type it (`50,00 €`, `¥5,000`) into minor units.

    Raises ValueError, with the fix, for text that is ambiguous or names another currency.
    """
    example = format_money(50 * 10 ** DECIMALS[currency], currency)
    unreadable = ValueError(
        f"{text!r} is not an amount in {currency.upper()}; write it as {example}"
    )
    typed = _typed(text)
    if not typed or not _signs_in(typed) <= _signs(currency):
        raise unreadable
    whole, fraction = _split_number(typed["number"], currency)
    places = DECIMALS[currency]
    if not _GROUPED.fullmatch(whole) or len(fraction.rstrip("0")) > places:
        raise unreadable
    return int(re.sub(r"\D", "", whole) + fraction.ljust(places, "0")[:places])


def read_money(text: str, *, likely: Collection[str] = ()) -> Money:
    """Read an amount that names its own currency (`€50`, `50,00 EUR`).

    A sign that currencies share, such as `$`, means the one among `likely`, or else the best
    known. Raises ValueError, with the fix.
    """
    example = next(iter(likely), "eur").upper()
    if not (typed := _typed(text)):
        raise ValueError(f"{text[:60]!r} is not an amount; write it as {example} 50")
    signs, number = _signs_in(typed), typed["number"]
    if not signs:
        raise ValueError(f"{number} has no currency; write it as {example} {number}")
    fitting = [code for code in DECIMALS if signs <= _signs(code)]
    meant = (
        [code for code in fitting if code in likely]
        or [code for code in fitting if code in _SYMBOLS]
        or fitting
    )
    if len(meant) != 1:
        codes = " or ".join(code.upper() for code in meant)
        doubt = f"could be {codes}" if meant else "is in no currency that Stripe takes"
        code = meant[0].upper() if meant else example
        raise ValueError(f"{text!r} {doubt}; write it with a code, as in {code} {number}")
    return Money(amount_minor=parse_money(text, meant[0]), currency=meant[0])


def write_money(amount_minor: int, currency: str) -> str:
    """Write an amount for a file, so that it reads back the same anywhere: `EUR 1250.00`."""
    places = DECIMALS[currency]
    return f"{currency.upper()} {Decimal(amount_minor).scaleb(-places):.{places}f}"


def _typed(text: str) -> re.Match[str] | None:
    plain = _IDLE_MARKS.sub("", text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return _TYPED.fullmatch(" ".join(plain.split())) if len(text) <= _LONGEST_AMOUNT else None


def _signs_in(typed: re.Match[str]) -> set[str]:
    return {typed["before"].strip(), typed["after"].strip()} - {""}


def _signs(currency: str) -> set[str]:
    signs = {"", currency, _SYMBOLS.get(currency, ""), *_SIGNS_ALSO_TYPED.get(currency, "").split()}
    return signs | {"$"} if currency in _DOLLARS else signs


def _split_number(number: str, currency: str) -> tuple[str, str]:
    """Separate the whole part from the fraction, whichever mark the writer's locale uses."""
    last = re.fullmatch(r"(.+)([.,])(\d+)", number)
    if not last or last[2] in last[1]:
        return number, ""
    whole, mark, tail = last.groups()
    if len(tail) != 3 or not whole.isdigit():
        return whole, tail
    match DECIMALS[currency], mark:
        case (0, _) | (2, ","):
            return number, ""
        case (3, "."):
            return whole, tail
    raise ValueError(
        f"{number!r} could mean {whole} or {whole}{tail}; write it without a thousands separator"
    )
