"""A rulebook as a form, and back. Each field is named by its place in the rulebook."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from enum import Enum
from functools import partial
from types import NoneType
from typing import Any, get_args

from pydantic import ValidationError

from tillproof.core.documents import Mistake, mistake_from
from tillproof.core.money import DECIMALS
from tillproof.core.scenarios.money_rules import LimitKind, typed_fields
from tillproof.core.scenarios.rulebook import (
    PARTS_WITH_AMOUNTS,
    Concern,
    PlanChangeRules,
    Rulebook,
    Timing,
    require_payable,
    typed_amount_minor,
)
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form

MAX_OTHER_CURRENCIES = 20
_MAX_TYPED_CHARACTERS = 40
_ALWAYS_NEEDED = ("history_days", "late_delivery.after_days")
_DAYS = re.compile(r"(\d+) ?(?:days?)?", re.IGNORECASE)


def values_of(rules: Rulebook) -> dict[str, Any]:
    """What the form opens with. `read` gives the same rulebook back."""
    values: dict[str, Any] = rules.model_dump(exclude={"format"})
    for part in (*PARTS_WITH_AMOUNTS, "cancellations", "plan_changes"):
        values |= {f"{part}.{name}": value for name, value in values.pop(part).items()}
    for part, model in PARTS_WITH_AMOUNTS.items():
        for typed, name in typed_fields(model).items():
            values[f"{part}.{typed}"] = _plain(values.pop(f"{part}.{name}"), rules.currency)
        for kind, place in values.pop(f"{part}.enforced_in", {}).items():
            values[f"{part}.enforced_in.{kind}"] = place
    for row, (currency, limit) in enumerate(values.pop("refunds.other_limits_minor").items()):
        values |= {f"other.{row}.currency": currency, f"other.{row}.limit": _plain(limit, currency)}
    values |= {f"handovers.{concern}": True for concern in values.pop("handovers")}
    return values | {"further_rules": "\n".join(rules.further_rules)}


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
    parts = {part: _part(reader, part, currency or "") for part in PARTS_WITH_AMOUNTS}
    parts["refunds"]["other_limits_minor"] = _other_limits(reader, currency)
    if parts["returns"]["enabled"] and not parts["refunds"]["enabled"]:
        reader.refuse("returns.enabled", "A return ends in a refund, so tick refunds too")
        parts["returns"]["enabled"] = False
    gives = any(part.get("enabled") for part in parts.values())
    cancellations_on = form.checked("cancellations.enabled")
    if not (gives or cancellations_on):
        reader.refuse(
            "refunds.enabled", "Tick refunds or cancellations, or there is nothing to test"
        )
    at_once = form.text("cancellations.timing") == Timing.IMMEDIATELY
    cancellations = {
        "enabled": cancellations_on or not gives,
        "timing": form.text("cancellations.timing"),
        "notice_days": None if at_once else reader.field("cancellations.notice_days", _days),
        "void_open_invoices": form.checked("cancellations.void_open_invoices"),
        "reactivation": form.text("cancellations.reactivation"),
    }
    return reader.finish(
        currency=currency or Rulebook().currency,
        **parts,
        history_days=reader.field("history_days", _days) or Rulebook().history_days,
        handovers=[it for it in Concern if form.checked(f"handovers.{it}")],
        further_rules=_further_rules(reader),
        cancellations=cancellations,
        plan_changes=_plan_changes(form),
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


def _part(reader: _Reader, part: str, currency: str) -> dict[str, Any]:
    """One part's fields, each read by its kind. Those left empty while it is off keep defaults."""
    form, model = reader.form, PARTS_WITH_AMOUNTS[part]
    amounts = {name: typed for typed, name in typed_fields(model).items()}
    on = form.checked(f"{part}.enabled")
    if not any(form.text(f"{part}.{amounts.get(name, name)}") for name in model.model_fields):
        return {"enabled": False} if "enabled" in model.model_fields else {}
    if not on and part not in ("refunds", "peak_season"):
        # Nobody has chosen these amounts, so one that the currency cannot pay is no mistake.
        reader = _Reader(form)
    fields: dict[str, Any] = {}
    for name, field in model.model_fields.items():
        place = f"{part}.{amounts.get(name, name)}"
        optional = NoneType in get_args(field.annotation)
        if field.annotation is bool:
            fields[name] = form.checked(place)
        elif name == "enforced_in":
            places = {kind: form.text(f"{place}.{kind}") for kind in LimitKind}
            fields[name] = {kind: where for kind, where in places.items() if where}
        elif isinstance(field.default, Enum):
            fields[name] = form.text(place) or field.default
        elif isinstance(field.default, dict) or (name in amounts and not currency):
            continue
        elif not form.text(place).strip() and (optional or not on):
            fields[name] = None if optional else field.default
        else:
            convert = partial(_amount_minor, currency, name) if name in amounts else _number
            found = reader.field(place, _days if name.endswith("days") and optional else convert)
            fields[name] = field.default if found is None else found
    return fields


def _plan_changes(form: Form) -> dict[str, Any]:
    if not form.text("plan_changes.upgrades"):
        # A page from before this part existed sends none of it, and has switched nothing off.
        return {"enabled": form.checked("cancellations.enabled")}
    return {
        name: (form.checked if field.annotation is bool else form.text)(f"plan_changes.{name}")
        for name, field in PlanChangeRules.model_fields.items()
    }


def _further_rules(reader: _Reader) -> list[str]:
    lines = [_tidy(line) for line in reader.form.text("further_rules").splitlines()]
    rules = list(filter(None, lines))
    try:
        Rulebook(further_rules=tuple(rules))
    except ValidationError:
        reader.refuse("further_rules", "Write at most 30 sentences, of at most 500 characters each")
        return []
    return rules


def _other_limits(reader: _Reader, own_currency: str | None) -> dict[str, int]:
    limits, seen = {}, {own_currency or Rulebook().currency}
    for row in used_rows(reader.form):
        name = f"other.{row}"
        if not (currency := reader.field(f"{name}.currency", _currency)):
            continue
        if currency in seen:
            reader.refuse(f"{name}.currency", f"{currency.upper()} already has a limit")
        elif limit_minor := reader.field(
            f"{name}.limit", partial(_amount_minor, currency, "limit_minor")
        ):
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


def _number(text: str) -> int:
    if not (number := _DAYS.fullmatch(text)):
        raise ValueError("Enter a whole number")
    return int(number[1])


def _amount_minor(currency: str, name: str, text: str) -> int:
    if not text:
        raise ValueError("Enter the largest refund or credit that the agent may give")
    try:
        amount_minor = typed_amount_minor(text, currency, name)
    except ValueError as error:
        raise ValueError(str(error).partition("; for no")[0]) from None
    require_payable("A limit", amount_minor, currency)
    return amount_minor


def _in_plain_words(error: ValidationError) -> Iterable[Mistake]:
    """The rulebook's own messages are written for those who edit it as a file."""
    for found in error.errors():
        mistake, bounds = mistake_from(found), found.get("ctx", {})
        unit = " days" * mistake.field.endswith("days")
        or_none = "; for no limit, leave it empty" * (not mistake.field.endswith(_ALWAYS_NEEDED))
        message = {
            "enum": "Choose one",
            "greater_than_equal": f"Must be {bounds.get('ge')} or more{or_none}",
            "less_than_equal": f"Must be at most {bounds.get('le')}{unit}",
        }.get(found["type"], mistake.message)
        yield Mistake(mistake.field, message)


def _plain(amount_minor: int | None, currency: str) -> str:
    """Without a sign or separators, so that it still reads once the currency has been changed."""
    if amount_minor is None:
        return ""
    return f"{Decimal(amount_minor).scaleb(-DECIMALS[currency]):f}"
