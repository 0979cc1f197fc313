import logging

# uvicorn reports each response that a fault cuts short on purpose.
_EXPECTED = "ASGI callable returned without completing response."


def configure_logging() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s %(message)s")
    logging.getLogger("celery").setLevel(logging.WARNING)
    logging.getLogger("uvicorn.error").addFilter(lambda record: record.msg != _EXPECTED)
