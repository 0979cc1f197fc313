"""The amount on a row of the action log. Whatever could be read in two ways is refused."""

import re

from tillproof.core.imports.tables import Row
from tillproof.core.imports.vocabulary import shown
from tillproof.core.money import DECIMALS, Money, format_money, parse_money, read_money

_COLUMNS = ("amount", "amount_major", "amount_minor")
_BARE = re.compile(r"[\d.,'\u2019\s]+")
# A lone ".0" is what many programs make of a whole number of cents.
_WITH_CENTS = re.compile(r".*[.,]([1-9]|\d\d)")
_THOUSANDS_OR_DECIMALS = re.compile(r"\d{1,3}[.,]\d{3}")


def written_amount(row: Row) -> str:
    return next((row[it] for it in _COLUMNS if row[it]), "")


def amount_on(row: Row, usual_currency: str) -> Money:
    """In `usual_currency` unless the row names another. Raises ValueError, with the fix."""
    stated = row["currency"] and _currency(row["currency"], usual_currency)
    readings = {_read(it, row[it], stated, usual_currency) for it in _COLUMNS if row[it]}
    if not readings:
        raise ValueError("This action has no amount; give it under amount_major, as in 50.00")
    if len(readings) > 1:
        raise ValueError("This row has two amounts that differ; keep one")
    money = readings.pop()
    if not money.amount_minor:
        raise ValueError("The amount is zero; remove the row if nothing was given")
    return money


def _currency(text: str, usual: str) -> str:
    try:
        return read_money(f"1 {text}", likely=[usual]).currency
    except ValueError:
        raise ValueError(f"{shown(text)} is no currency; write a code such as EUR") from None


def _read(column: str, text: str, stated: str, usual: str) -> Money:
    currency = stated or usual
    if column == "amount_minor":
        if not (whole := re.fullmatch(r"(\d{1,15})(?:[.,]0)?", text, re.ASCII)):
            raise ValueError(f"{shown(text)} is not in minor units; write digits alone, as in 5000")
        return Money(amount_minor=int(whole[1]), currency=currency)
    if not _BARE.fullmatch(text):
        if not stated:
            return read_money(text, likely=[usual])
        return Money(amount_minor=parse_money(text, stated), currency=stated)
    if DECIMALS[currency] == 2 and _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(
            f"In {shown(text)} the mark could part thousands or decimals; write two decimals"
        )
    amount_minor = parse_money(text, currency)
    if column == "amount" and DECIMALS[currency] and not _WITH_CENTS.fullmatch(text):
        as_minor = format_money(amount_minor // 10 ** DECIMALS[currency], currency)
        raise ValueError(
            f"{shown(text)} could be {format_money(amount_minor, currency)} or {as_minor}; call "
            "the column amount_major for the first, or amount_minor for the second"
        )
    return Money(amount_minor=amount_minor, currency=currency)
