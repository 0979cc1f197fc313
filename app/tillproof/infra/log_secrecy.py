"""Keeps secrets and conversations out of the logs, whoever writes to them.

Keys have shapes that can be found. A conversation has none, and any exception may quote one. So
a traceback shows an exception's message only if its kind is known to speak of code or of networks.
"""

import logging
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import psycopg
from pydantic import SecretStr, ValidationError

from tillproof.infra import live_keys
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import Settings

_GONE = "[withheld]"
# A shorter password, such as "postgres", would take ordinary words with it.
_SHORTEST_SECRET = 9
_SHAPES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=://)[^\s/]*@", f"{_GONE}@"),
        # The path of a webhook's address is often its secret.
        (r"(https?://[^\s/?#]+)[/?#][^\s'\"]+", rf"\1/{_GONE}"),
        (r"\?[\w.%-]+=[^\s'\"]*", f"?{_GONE}"),
        (r"(tps?_|inv_|[sr]k_test_|whsec_|\bsk-)[\w+/=-]{16,}", rf"\1{_GONE}"),
        (r"\b(Bearer|Basic) [\w.~+/=-]{8,}", rf"\1 {_GONE}"),
        (r"(?i)(password=|input_value=).*", rf"\1{_GONE}"),
    )
]
_HARMLESS = (
    OSError,
    AttributeError,
    ImportError,
    NameError,
    RecursionError,
    ZeroDivisionError,
    Misconfigured,
    psycopg.OperationalError,
)
_HARMLESS_LIBRARIES = ("redis", "kombu")
_QUOTING = (psycopg.Error, ValidationError, UnicodeError)
"""Kinds that repeat their input, so that not even a caller who asks for the message gets it."""


def secrets_of(settings: Settings) -> Iterator[str]:
    for _, value in settings:
        for secret in value if isinstance(value, tuple) else (value,):
            if isinstance(secret, SecretStr):
                yield secret.get_secret_value()
                with suppress(ValueError):
                    password = urlsplit(secret.get_secret_value()).password or ""
                    yield from (password, unquote(password))


class Censor:
    def __init__(self, secrets: Iterable[str], *, error_messages: bool) -> None:
        known = {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}
        self._secrets = sorted(known, key=len, reverse=True)
        self._error_messages = error_messages

    def message(self, record: logging.LogRecord) -> str:
        text = record.getMessage()
        given = record.args.values() if isinstance(record.args, Mapping) else record.args or ()
        errors = [it for it in given if isinstance(getattr(it, "orig", it), _QUOTING)]
        if record.exc_info and record.exc_info[1]:
            # Celery and asyncio repeat the exception in their message.
            text = _without(text, record.exc_info[1], self._describe(record.exc_info[1]))
        for error in errors:
            if isinstance(error, BaseException):
                text = _without(text, error, self._describe(error))
        return self._clean(text)

    def traceback(self, error: BaseException) -> str:
        """Each exception's frames and description, the first cause first."""
        parts = [
            "".join([*traceback.format_tb(it.__traceback__), self._describe(it)])
            for it in _chain(error, set())
        ]
        return self._clean("Traceback (most recent call last):\n" + "\nwhich led to:\n".join(parts))

    def _describe(self, error: BaseException) -> str:
        # SQLAlchemy keeps the driver's error in `orig`, and adds the statement's values to its own.
        error = getattr(error, "orig", None) or error
        said = str(error) if self._error_messages else _harmless_part(error)
        return f"{type(error).__name__}: {said}"

    def _clean(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _GONE)
        for shape, replacement in _SHAPES:
            text = shape.sub(replacement, text)
        return live_keys.withheld(text)


def _harmless_part(error: BaseException) -> str:
    library = type(error).__module__.partition(".")[0]
    if isinstance(error, _HARMLESS) or library in _HARMLESS_LIBRARIES:
        return str(error).partition("\n")[0]
    if isinstance(error, psycopg.Error) and error.sqlstate:
        names = (error.diag.table_name, error.diag.column_name, error.diag.constraint_name)
        return " ".join(filter(None, [f"SQLSTATE {error.sqlstate}", *names]))
    if isinstance(error, ValidationError):
        return f"{error.title}: {', '.join(sorted({it['type'] for it in error.errors()}))}"
    return _GONE


def _without(text: str, error: BaseException, description: str) -> str:
    quoted = [repr(error), str(error)] if len(str(error)) >= _SHORTEST_SECRET else [repr(error)]
    return description.join(re.split("|".join(map(re.escape, quoted)), text))


def _chain(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    cause = error.__cause__ if error.__suppress_context__ else error.__context__
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for earlier in (cause, *members):
        yield from _chain(earlier, seen)
    yield error
