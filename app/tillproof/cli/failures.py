"""Turns expected failures into one line and an exit status, in place of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

_USAGE, _FAILED = 2, 1


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (explanation := _explain(error)) is None:
            raise
        message, status = explanation
        typer.echo(f"Error: {message}", err=True)
        raise typer.Exit(status) from None


def _explain(error: Exception) -> tuple[str, int] | None:
    # Imported late, so that a command can start its children before it pays for these.
    import psycopg
    from pydantic import ValidationError

    from tillproof.cli.local import LaunchError
    from tillproof.core.documents import mistake_from
    from tillproof.infra.errors import InvalidInput, ServiceError

    # SQLAlchemy keeps the driver's error in `orig`.
    match getattr(error, "orig", error):
        case ValidationError() as invalid:
            return "; ".join(str(mistake_from(it)) for it in invalid.errors()), _USAGE
        case InvalidInput():
            return str(error), _USAGE
        case LaunchError() | ServiceError():
            return str(error), _FAILED
        case psycopg.OperationalError() | psycopg.errors.InsufficientPrivilege() as cause:
            reason = str(cause).partition("\n")[0]
            return f"Could not use the database: {reason}", _FAILED
        case _:
            return None
