"""`tillproof.toml`."""

import codecs
import difflib
import re
import tomllib
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from tillproof.cli.client.exits import UsageError
from tillproof.cli.client.gate import Waiver

DEFAULT_PATH = Path("tillproof.toml")
_FROM_ENVIRONMENT = {"url": "TILLPROOF_URL", "api_key": "TILLPROOF_API_KEY"}
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True, kw_only=True)
class Config:
    agent: str = ""
    suite: str | None = None
    scenarios: tuple[str, ...] = ()
    attempts: int | None = None
    seed: int | None = None
    languages: tuple[str, ...] = ()
    model_voice: bool = False
    relay: str = ""
    relay_also: tuple[str, ...] = ()
    start: str = ""
    lease_key: bool = False
    junit: str = ""
    baseline: str = ""
    retry: bool = True
    timeout_seconds: int = 1800
    wait_seconds: int = 60
    waivers: tuple[Waiver, ...] = ()


def load(path: Path | None) -> Config:
    """The file that is named must exist. The default one need not."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = path or DEFAULT_PATH
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Could not read {path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def parse(data: bytes) -> Config:
    """Raises ValueError, naming the line or the key."""
    text = re.sub(r"\r+\n|\r", "\n", _decoded(data))
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        advice = 'Text goes in straight quotes, as in agent = "support", and a day as 2030-01-31'
        if "\N{NO-BREAK SPACE}" in text:
            advice = "The file has non-breaking spaces; type ordinary ones in their place"
        raise ValueError(f"Not valid TOML: {error}. {advice}") from None
    for key, variable in _FROM_ENVIRONMENT.items():
        if key in table:
            raise ValueError(f"{key}: Does not belong in this file; set {variable}")
    return Config(**_checked(table, _KEYS))


def hint(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name.lower(), known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def _decoded(data: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"Line {line} is not UTF-8. Save the file as UTF-8") from None


def _checked(table: dict[str, Any], readers: dict[str, Callable[[Any], Any]]) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in readers:
            if key in _KEYS:
                raise ValueError(f"{key}: Move this line above the first [[waivers]]")
            advice = hint(key, readers) or f" The keys are {', '.join(readers)}."
            raise ValueError(f"Unknown key {key!r}.{advice}")
        try:
            values[key] = readers[key](value)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    return values


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("Must be text in quotes, and not empty")
    return value.strip()


def _texts(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise ValueError('Must be a list, such as ["one", "another"]')
    return tuple(map(_text, value))


def _slugs(value: Any) -> tuple[str, ...]:
    if value == []:
        raise ValueError("Name at least one, or leave this out to run the whole suite")
    return _texts(value)


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("Must be true or false, without quotes")
    return value


def _up_to(most: int, *, least: int = 1) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        if type(value) is not int or not least <= value <= most:
            raise ValueError(f"Must be a whole number from {least} to {most}, without quotes")
        return value

    return read


def _day(value: Any) -> date:
    if isinstance(value, date) and not isinstance(value, datetime):
        return value
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value.strip()):
        with suppress(ValueError):
            return date.fromisoformat(value.strip())
    raise ValueError(f"Write {str(value)!r} as a day alone, year first, such as 2030-01-31")


def _waivers(value: Any) -> tuple[Waiver, ...]:
    if not isinstance(value, list) or not all(isinstance(it, dict) for it in value):
        raise ValueError("Begin each one with a line that says [[waivers]]")
    waivers: dict[str, Waiver] = {}
    for number, table in enumerate(value, start=1):
        try:
            fields = _checked(table, _WAIVER_KEYS)
            if missing := [key for key in _WAIVER_KEYS if key not in fields]:
                raise ValueError(f"Needs {' and '.join(missing)}")
            if fields["scenario"] in waivers:
                raise ValueError(f"{fields['scenario']} is waived twice")
        except ValueError as error:
            raise ValueError(f"number {number}: {error}") from None
        waivers[fields["scenario"]] = Waiver(**fields)
    return tuple(waivers.values())


_WAIVER_KEYS: dict[str, Callable[[Any], Any]] = {
    "scenario": _text,
    "reason": _text,
    "expires": _day,
}
_KEYS: dict[str, Callable[[Any], Any]] = {
    "agent": _text,
    "suite": _text,
    "scenarios": _slugs,
    "attempts": _up_to(5000),
    "seed": _up_to(2**53 - 1, least=0),
    "languages": _texts,
    "model_voice": _switch,
    "relay": _text,
    "relay_also": _texts,
    "start": _text,
    "lease_key": _switch,
    "junit": _text,
    "baseline": _text,
    "retry": _switch,
    "timeout_seconds": _up_to(86400),
    "wait_seconds": _up_to(3600),
    "waivers": _waivers,
}
