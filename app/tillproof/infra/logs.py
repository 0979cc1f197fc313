import logging

from tillproof.infra import live_keys

# uvicorn reports each response that a fault cuts short on purpose.
_EXPECTED = "ASGI callable returned without completing response."


class _WithoutLiveKeys(logging.Formatter):
    """A library may quote whatever an agent sent, in a message or in a traceback."""

    def format(self, record: logging.LogRecord) -> str:
        return live_keys.withheld(super().format(record))


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutLiveKeys("%(asctime)s %(levelname)s %(name)s %(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.getLogger("celery").setLevel(logging.WARNING)
    logging.getLogger("uvicorn.error").addFilter(lambda record: record.msg != _EXPECTED)
