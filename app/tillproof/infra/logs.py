"""Logs: a JSON object or a readable line for each record, with the ids of what it is about."""

import json
import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from tillproof.infra.log_secrecy import Censor, secrets_of
from tillproof.infra.settings import settings

# uvicorn reports each response that a fault cuts short on purpose.
_EXPECTED = "ASGI callable returned without completing response."
# Below a warning, other libraries log the addresses and bodies that they send.
_INFORMATIVE = ("tillproof", "tillproof_workers", "uvicorn.error", "alembic")
# Changed in place, since a route's dependencies run in threads with copies of the context.
_fields: ContextVar[dict[str, object] | None] = ContextVar("log_fields", default=None)

log = logging.getLogger(__name__)


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Every record made in the block carries these fields."""
    token = _fields.set((_fields.get() or {}) | fields)
    try:
        yield
    finally:
        _fields.reset(token)


@contextmanager
def contained(logger: logging.Logger, *message: object, **fields: object) -> Iterator[None]:
    """As `about`, but a failure is logged and not raised, so that it holds up no other work."""
    with about(**fields):
        try:
            yield
        except Exception:
            logger.exception(*message)


def note(**fields: object) -> None:
    """Add to the fields of the `about` block that this is called in, if there is one."""
    if (current := _fields.get()) is not None:
        current.update(fields)


def request_id() -> str | None:
    found = (_fields.get() or {}).get("request_id")
    return str(found) if found else None


class Formatter(logging.Formatter):
    def __init__(
        self, *, as_json: bool = True, secrets: Iterable[str] = (), error_messages: bool = False
    ) -> None:
        super().__init__()
        self._as_json = as_json
        self._censor = Censor(secrets, error_messages=error_messages)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, fields = self._censor.message(record), _fields.get() or {}
        error = record.exc_info[1] if record.exc_info else None
        trace = {"traceback": self._censor.traceback(error)} if error else {}
        if self._as_json:
            head = {"time": time, "level": record.levelname, "logger": record.name}
            return json.dumps(head | {"message": message} | fields | trace, default=str)
        pairs = (f"{name}={value}" for name, value in fields.items())
        line = " ".join([time, record.levelname, record.name, *message.split(), *pairs])
        return "\n".join([line, *trace.values()])


class _Handler(logging.StreamHandler):  # type: ignore[type-arg]
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """The default prints the record's arguments as they are."""
        if not isinstance(sys.exception(), OSError) and record.name != __name__:
            log.error("Could not log a record from %s:%s", record.pathname, record.lineno)


def configure_logging() -> None:
    handler, chosen = _Handler(), settings()
    handler.setFormatter(
        Formatter(
            as_json=chosen.log_format == "json",
            secrets=secrets_of(chosen),
            error_messages=chosen.log_error_messages,
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for name in _INFORMATIVE:
        logging.getLogger(name).setLevel(chosen.log_level.upper())
    logging.getLogger("uvicorn.error").addFilter(lambda record: record.msg != _EXPECTED)
    # Otherwise these three go to the same stream unformatted and uncensored.
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: log.critical("The process failed", exc_info=error)
    threading.excepthook = lambda it: log.error("A thread failed", exc_info=it.exc_value)
