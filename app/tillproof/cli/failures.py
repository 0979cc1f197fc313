"""Turns expected failures into one line and an exit status, in place of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

_USAGE, _FAILED = 2, 1


@contextmanager
def explained(*, logs: bool = False) -> Iterator[None]:
    import psycopg
    from pydantic import ValidationError
    from sqlalchemy.exc import OperationalError

    from tillproof.cli.local import LaunchError
    from tillproof.core.documents import mistake_from
    from tillproof.infra.errors import InvalidInput, ServiceError
    from tillproof.infra.logs import configure_logging

    if logs:
        configure_logging()
    try:
        yield
    except ValidationError as error:
        raise _exit("; ".join(str(mistake_from(it)) for it in error.errors()), _USAGE) from None
    except (LaunchError, ServiceError) as error:
        raise _exit(str(error), _USAGE if isinstance(error, InvalidInput) else _FAILED) from None
    except (OperationalError, psycopg.OperationalError) as error:
        cause = getattr(error, "orig", error)
        raise _exit(f"Could not use the database: {cause}", _FAILED) from None


def _exit(message: str, status: int) -> typer.Exit:
    typer.echo(f"Error: {message}", err=True)
    return typer.Exit(status)
