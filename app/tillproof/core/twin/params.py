"""Parameter specs: small parsers that check a form as Stripe does and give typed values."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from tillproof.core.money import DECIMALS, smallest_step
from tillproof.core.twin.errors import Gap, Refusal, missing_param, quoted, unknown_param
from tillproof.core.twin.forms import Raw

Params: TypeAlias = dict[str, Any]
Parser: TypeAlias = Callable[[Raw, str], Any]
"""Takes a value and its full name, as in `lines[0][amount]`."""

MAX_AMOUNT_MINOR = 999_999_999_999
MAX_TIMESTAMP = 32_503_680_000
MAX_METADATA_KEYS = 50
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_PERCENT = re.compile(r"[0-9]{1,3}(\.[0-9]{1,20})?")


@dataclass(frozen=True)
class Group:
    """Named parameters. Any name that is not listed here is unknown to Stripe as well."""

    fields: Mapping[str, Parser]
    required: str = ""
    lacks: str = ""
    """Names that Stripe has and the twin does not."""
    retired: str = ""
    """Names that only older API versions have."""

    def __call__(self, value: Raw, name: str) -> Params:
        if not isinstance(value, dict):
            raise Refusal("Invalid object", param=name)
        full = {key: f"{name}[{key}]" if name else key for key in value}
        extra = [key for key in value if key not in self.fields]
        for key in extra:
            if key not in f"{self.lacks} {self.retired}".split():
                raise unknown_param(full[key])
        parsed = {k: self.fields[k](v, full[k]) for k, v in value.items() if k in self.fields}
        # A parameter that the twin lacks may stand in for a required one, so gaps come first.
        if extra:
            raise Gap(f"the parameter {full[extra[0]]} on this call", param=full[extra[0]])
        for key in self.required.split():
            if key not in parsed:
                raise missing_param(f"{name}[{key}]" if name else key)
        return parsed


@dataclass(frozen=True)
class Many:
    item: Parser

    def __call__(self, value: Raw, name: str) -> list[Any]:
        if not isinstance(value, list):
            raise Refusal("Invalid array", param=name)
        return [self.item(item, f"{name}[{index}]") for index, item in enumerate(value)]


@dataclass(frozen=True)
class Clearable:
    """An empty string unsets it, and is read as None."""

    item: Parser

    def __call__(self, value: Raw, name: str) -> Any:
        return None if value == "" else self.item(value, name)


def _scalar(value: Raw, name: str, noun: str) -> str:
    if not isinstance(value, str):
        raise Refusal(f"Invalid {noun}: {quoted(value)}", param=name)
    if not value:
        raise Refusal(
            f"You passed an empty string for '{name}', which cannot be unset.",
            code="parameter_invalid_empty",
            param=name,
        )
    return value


def string(max_length: int) -> Parser:
    def parse(value: Raw, name: str) -> str:
        if len(given := _scalar(value, name, "string")) > max_length:
            message = f"Invalid string: {quoted(given)}; must be at most {max_length} characters"
            raise Refusal(message, param=name)
        return given

    return parse


def integer(least: int, most: int) -> Parser:
    def parse(value: Raw, name: str) -> int:
        if not _INTEGER.fullmatch(given := _scalar(value, name, "integer")):
            message = f"Invalid integer: {quoted(given)}"
        elif int(given) < least:
            message = f"This value must be greater than or equal to {least}."
        elif int(given) > most:
            message = f"This value must be less than or equal to {most}."
        else:
            return int(given)
        raise Refusal(message, code="parameter_invalid_integer", param=name)

    return parse


def choice(options: str) -> Parser:
    allowed = options.split()

    def parse(value: Raw, name: str) -> str:
        if (given := _scalar(value, name, "string")) not in allowed:
            raise Refusal(f"Invalid {name}: must be one of {', '.join(allowed)}", param=name)
        return given

    return parse


def only(*harmless: str, of: Parser | None = None) -> Parser:
    """A feature that the twin lacks, but whose values that ask for nothing it can honour.

    `of` takes all that Stripe does. What it refuses is the caller's mistake, and no gap.
    """

    def parse(value: Raw, name: str) -> None:
        if not isinstance(value, str) or value.lower() not in harmless:
            if of and value != "":
                of(value, name)
            raise Gap(f"this value of {name}", param=name)

    return parse


def timestamp_or(words: str) -> Parser:
    allowed = words.split()
    return lambda value, name: value if value in allowed else timestamp(value, name)


def boolean(value: Raw, name: str) -> bool:
    # Older Python SDKs, and plain HTTP clients, send `True`.
    if (given := _scalar(value, name, "boolean").lower()) not in ("true", "false"):
        raise Refusal(f"Invalid boolean: {quoted(value)}", param=name)
    return given == "true"


def currency(value: Raw, name: str) -> str:
    if (given := _scalar(value, name, "string").lower()) not in DECIMALS:
        raise Refusal(f"Invalid currency: {quoted(given)}.", param=name)
    return given


def percent(value: Raw, name: str) -> float:
    if not _PERCENT.fullmatch(given := _scalar(value, name, "decimal")):
        raise Refusal(f"Invalid decimal: {quoted(given)}", param=name)
    if not 0 < float(given) <= 100:
        raise Refusal(f"Invalid {name}: must be above 0 and at most 100.", param=name)
    return float(given)


def _metadata(value: Raw, name: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise Refusal("Invalid object", param=name)
    pairs = {}
    for key, item in value.items():
        param = f"{name}[{quoted(key)}]"
        if len(key) > 40:
            raise Refusal("Metadata keys can have up to 40 characters.", param=param)
        if not isinstance(item, str) or len(item) > 500:
            raise Refusal("Metadata values must be strings of up to 500 characters.", param=param)
        pairs[key] = item
    return pairs


def time_range(value: Raw, name: str) -> range:
    """One second, or bounds such as `created[gte]`."""
    if isinstance(value, str):
        second = _BOUND(value, name)
        return range(second, second + 1)
    bounds = _BOUNDS(value, name)
    return range(
        max(bounds.get("gte", 0), bounds.get("gt", -1) + 1),
        min(bounds.get("lt", MAX_TIMESTAMP), bounds.get("lte", MAX_TIMESTAMP) + 1),
    )


def check_step(amount_minor: int, in_currency: str, param: str) -> None:
    """Refuse an amount finer than the currency allows, as with 1.234 dinars."""
    if amount_minor % (step := smallest_step(in_currency)):
        message = f"Amounts in {in_currency.upper()} must be evenly divisible by {step}."
        raise Refusal(message, param=param)


text = string(5000)
note = Clearable(text)
metadata = Clearable(_metadata)
amount = integer(1, MAX_AMOUNT_MINOR)
signed_amount = integer(-MAX_AMOUNT_MINOR, MAX_AMOUNT_MINOR)
count = integer(1, 1_000_000)
timestamp = integer(1, MAX_TIMESTAMP)
NOTES: Mapping[str, Parser] = {"description": note, "metadata": metadata}
_BOUND = integer(-(10**18), 10**18)
_BOUNDS = Group(dict.fromkeys(("gt", "gte", "lt", "lte"), _BOUND))
