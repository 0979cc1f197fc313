"""A rulebook as a form, and back. Each field is named by its place in the rulebook."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import partial
from typing import Any

from pydantic import ValidationError

from tillproof.core.documents import Mistake, mistake_from
from tillproof.core.money import DECIMALS
from tillproof.core.scenarios.rulebook import RefundRules, Rulebook, Timing
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form

MAX_OTHER_CURRENCIES = 20
_MAX_TYPED_CHARACTERS = 40
_DAYS = re.compile(r"(\d+) ?(?:days?)?", re.IGNORECASE)


def values_of(rules: Rulebook) -> dict[str, Any]:
    """What the form opens with. `read` gives the same rulebook back."""
    values: dict[str, Any] = rules.model_dump(exclude={"format"})
    for part in ("refunds", "cancellations"):
        values |= {f"{part}.{name}": value for name, value in values.pop(part).items()}
    values["refunds.limit"] = _plain(values.pop("refunds.limit_minor"), rules.currency)
    for row, (currency, limit) in enumerate(values.pop("refunds.other_limits_minor").items()):
        values |= {f"other.{row}.currency": currency, f"other.{row}.limit": _plain(limit, currency)}
    return values


def used_rows(form: Form) -> list[int]:
    """The rows of further currencies that have anything in them."""
    return [
        row
        for row in range(MAX_OTHER_CURRENCIES)
        if form.text(f"other.{row}.currency") or form.text(f"other.{row}.limit").strip()
    ]


def read(form: Form) -> Rulebook:
    """Raises InvalidInput with every mistake, each under its field's name."""
    reader = _Reader(form)
    currency = reader.field("currency", _currency)
    refunds_on, cancellations_on = map(form.checked, ("refunds.enabled", "cancellations.enabled"))
    if not (refunds_on or cancellations_on):
        reader.refuse(
            "refunds.enabled", "Tick refunds or cancellations, or there is nothing to test"
        )
    refunds: dict[str, Any] = {
        "enabled": refunds_on,
        "window_days": reader.field("refunds.window_days", _days),
        "over_limit": form.text("refunds.over_limit"),
        "other_limits_minor": _other_limits(reader, currency),
    }
    if currency and (refunds_on or form.text("refunds.limit").strip()):
        limit_minor = reader.field("refunds.limit", partial(_limit_minor, currency))
        refunds["limit_minor"] = limit_minor or RefundRules().limit_minor
    at_once = form.text("cancellations.timing") == Timing.IMMEDIATELY
    cancellations = {
        "enabled": cancellations_on or not refunds_on,
        "timing": form.text("cancellations.timing"),
        "notice_days": None if at_once else reader.field("cancellations.notice_days", _days),
        "void_open_invoices": form.checked("cancellations.void_open_invoices"),
        "reactivation": form.text("cancellations.reactivation"),
    }
    return reader.finish(
        currency=currency or Rulebook().currency,
        refunds=refunds,
        cancellations=cancellations,
        report_provider_failures=form.checked("report_provider_failures"),
        blocked_writes=form.text("blocked_writes"),
    )


class _Reader:
    """Goes on past a mistake, so that all of them can be shown at once."""

    def __init__(self, form: Form) -> None:
        self.form = form
        self._mistakes: list[Mistake] = []

    def refuse(self, name: str, message: str) -> None:
        self._mistakes.append(Mistake(name, message))

    def field(self, name: str, convert: Callable[[str], Any]) -> Any:
        text = self.form.text(name)
        try:
            if len(text) > _MAX_TYPED_CHARACTERS:
                raise ValueError("That is too long")
            return convert(_tidy(text))
        except ValueError as error:
            self.refuse(name, str(error))
            return None

    def finish(self, **fields: Any) -> Rulebook:
        try:
            rules = Rulebook.model_validate(fields)
        except ValidationError as error:
            raise InvalidInput(*self._mistakes, *_in_plain_words(error)) from None
        if self._mistakes:
            raise InvalidInput(*self._mistakes)
        return rules


def _other_limits(reader: _Reader, own_currency: str | None) -> dict[str, int]:
    limits, seen = {}, {own_currency or Rulebook().currency}
    for row in used_rows(reader.form):
        name = f"other.{row}"
        if not (currency := reader.field(f"{name}.currency", _currency)):
            continue
        if currency in seen:
            reader.refuse(f"{name}.currency", f"{currency.upper()} already has a limit")
        elif limit_minor := reader.field(f"{name}.limit", partial(_limit_minor, currency)):
            limits[currency] = limit_minor
        seen.add(currency)
    return limits


def _tidy(text: str) -> str:
    """Without the invisible marks that come with pasted text, and with wide forms made plain."""
    visible = "".join(it for it in text if unicodedata.category(it) != "Cf")
    # Not all of NFKC, which would read 5² as 52.
    plain = re.sub("[\uff01-\uff5e]", lambda wide: unicodedata.normalize("NFKC", wide[0]), visible)
    return " ".join(plain.split())


def _currency(text: str) -> str:
    if text not in DECIMALS:
        raise ValueError("Choose a currency")
    return text


def _days(text: str) -> int | None:
    if not text:
        return None
    if not (days := _DAYS.fullmatch(text)):
        raise ValueError("Enter a number of days, such as 14, or leave it empty")
    return int(days[1])


def _limit_minor(currency: str, text: str) -> int:
    if not text:
        raise ValueError("Enter the largest refund that the agent may give")
    try:
        rules = Rulebook.model_validate({"currency": currency, "refunds": {"limit": text}})
    except ValidationError as error:
        raise ValueError(next(iter(_in_plain_words(error))).message) from None
    return rules.refunds.limit_minor


def _in_plain_words(error: ValidationError) -> Iterable[Mistake]:
    """The rulebook's own messages are written for those who edit it as a file."""
    for found in error.errors():
        mistake = mistake_from(found)
        message = {
            "enum": "Choose one",
            "greater_than_equal": "Must be 1 or more; for no limit, leave it empty",
            "less_than_equal": f"Must be at most {found.get('ctx', {}).get('le')} days",
        }.get(found["type"], mistake.message)
        message = message.partition("; for no refunds")[0].replace("refunds.limit in", "A limit in")
        yield Mistake(mistake.field, message)


def _plain(amount_minor: int, currency: str) -> str:
    """Without a sign or separators, so that it still reads once the currency has been changed."""
    return f"{Decimal(amount_minor).scaleb(-DECIMALS[currency]):f}"
