"""A rulebook as a flat list of settings, each with a value in text. All come from its fields."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cache
from types import NoneType
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from tillproof.core.documents import validated
from tillproof.core.durations import days_in
from tillproof.core.mistakes import InvalidDocument, Mistake
from tillproof.core.money import format_money, read_money
from tillproof.core.parsing import Document
from tillproof.core.scenarios.rulebook import Rulebook, Timing
from tillproof.core.scenarios.rules import days
from tillproof.core.spelling import folded

# About Tillproof or the agent's plumbing, of which a policy says nothing.
_NOT_POLICY = ("format", "further_rules", "blocked_writes", "enforced_in")
_PLAIN = {"none": None, "null": None, "true": True, "yes": True, "false": False, "no": False}
_LABELS = {
    "enabled": "handled by the agent",
    "limit": "most for one case",
    "customer_limit": "most for one customer",
    "daily_limit": "most in 24 hours",
    "other_limits": "most in other currencies",
    "without_proof_limit": "most without proof",
    "over_limit": "above a limit",
    "window_days": "time allowed",
    "notice_days": "notice before renewal",
    "after_days": "late by at least",
    "history_days": "a customer's history counts for",
    "handovers": "a person takes over for",
    "timing": "takes hold",
    "reactivation": "undone by",
    "upgrades": "an upgrade takes hold",
    "downgrades": "a downgrade takes hold",
    "customer_may_choose": "the customer may choose when",
}


@dataclass(frozen=True)
class Setting:
    part: str | None
    field: str
    info: FieldInfo

    @property
    def key(self) -> str:
        return self.field.removesuffix("_minor")

    @property
    def name(self) -> str:
        return ".".join(filter(None, [self.part, self.key]))

    @property
    def label(self) -> str:
        words = ": ".join(filter(None, [self.part, _LABELS.get(self.key, self.key)]))
        return words.replace("_", " ").capitalize()

    @property
    def is_amount(self) -> bool:
        return self.field.endswith("_minor")

    def value_in(self, rulebook: Rulebook) -> Any:
        return getattr(getattr(rulebook, self.part) if self.part else rulebook, self.field)

    def counts_in(self, rulebook: Rulebook) -> bool:
        """False within a part that is switched off."""
        part = getattr(rulebook, self.part) if self.part else None
        return self.field == "enabled" or getattr(part, "enabled", True)

    def shown(self, rulebook: Rulebook) -> str:
        value = self.value_in(rulebook)
        if not self.counts_in(rulebook) or value in (None, (), {}):
            return "None"
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if isinstance(value, dict):
            return ", ".join(format_money(minor, code) for code, minor in value.items())
        if self.is_amount:
            return format_money(value, rulebook.currency)
        if self.field.endswith("days"):
            return days(value)
        text = ", ".join(value) if isinstance(value, tuple) else str(value)
        return text.upper() if self.field == "currency" else text.replace("_", " ").capitalize()

    def explained(self) -> str:
        """A line for the model."""
        shape = self.info.annotation
        inner = get_args(shape)[0] if get_origin(shape) is tuple else shape
        if isinstance(inner, type) and issubclass(inner, Enum):
            takes = f"{'one' if inner is shape else 'any'} of {'; '.join(it.value for it in inner)}"
        elif get_origin(shape) is dict:
            takes = "like 60.00 USD; 45.00 GBP"
        elif self.is_amount:
            takes = "an amount, like 50.00"
        elif shape is bool:
            takes = "true or false"
        else:
            takes = "a code, like eur" if self.field == "currency" else "a number"
        about = re.sub(
            r",? in minor units[^.]*", "", " ".join((self.info.description or "").split())
        )
        return f"{self.name} ({takes}{', or none' * (NoneType in get_args(shape))}) {about}".strip()

    def read(self, text: str) -> tuple[str, Any]:
        """The field and value that a rulebook's file would hold. Raises ValueError."""
        origin, word = get_origin(self.info.annotation), folded(text)
        if origin in (dict, tuple) and word in ("", "none"):
            return self.field, origin()
        if origin is dict:
            amounts = [read_money(it.strip()) for it in text.split(";")]
            return self.field, {it.currency: it.amount_minor for it in amounts}
        if origin is tuple:
            return self.field, [folded(it) for it in re.split("[;,]", text)]
        if self.is_amount:
            return self.key, _PLAIN.get(word, text)
        with suppress(ValueError):
            return self.field, int(text)
        number = days_in(text) if self.field.endswith("days") else None
        return self.field, number or _PLAIN.get(word, word)


@cache
def every_setting() -> dict[str, Setting]:
    return {it.name: it for it in _settings_of(Rulebook, None)}


def applied(base: Rulebook, values: Mapping[str, str], **fields_given: Any) -> Rulebook:
    """`base` with these settings and whole fields changed. Raises InvalidDocument."""
    content = base.model_dump(mode="json") | fields_given
    for name, text in values.items():
        setting = every_setting()[name]
        fields = content[setting.part] if setting.part else content
        try:
            field, value = setting.read(text)
        except ValueError as error:
            raise InvalidDocument(Mistake(name, str(error))) from None
        del fields[setting.field]
        fields[field] = value
        if "enabled" in fields and f"{setting.part}.enabled" not in values and value is not None:
            fields["enabled"] = True
    cancellations = content["cancellations"]
    if cancellations["timing"] == Timing.IMMEDIATELY and "cancellations.notice_days" not in values:
        cancellations["notice_days"] = None
    if "refunds.other_limits" not in values:
        content["refunds"]["other_limits_minor"].pop(str(content["currency"]), None)
    return validated(Rulebook, Document(content))


def _settings_of(model: type[BaseModel], part: str | None) -> Iterator[Setting]:
    for field, info in model.model_fields.items():
        if field in _NOT_POLICY:
            continue
        if isinstance(info.default, BaseModel):
            yield from _settings_of(type(info.default), field)
        else:
            yield Setting(part, field, info)
