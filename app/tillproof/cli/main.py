"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from tillproof.cli.failures import explained

app = typer.Typer(
    help="Find out whether a customer-service AI agent can be trusted with money.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
admin = typer.Typer(help="Manage organisations.", no_args_is_help=True)
app.add_typer(admin, name="admin", rich_help_panel="In production")

_LOCAL, _PRODUCTION = "On this machine", "In production"
LocalPort = Annotated[
    int | None,
    typer.Option(min=1, max=65535, help="By default 8000, or a free port if that one is taken."),
]
DataFolder = Annotated[
    Path | None,
    typer.Option(help="Where local data is kept. By default ~/.local/share/tillproof."),
]


@app.command(rich_help_panel=_LOCAL)
def demo(
    port: LocalPort = None,
    data_dir: DataFolder = None,
    exit_after: Annotated[bool, typer.Option("--exit", help="Stop after the verdicts.")] = False,
) -> None:
    """Start everything, and test a careful and a careless sample agent."""
    from tillproof.cli.demo import run_demo

    with explained():
        run_demo(port=port, data_dir=data_dir, exit_after=exit_after)


@app.command(rich_help_panel=_LOCAL)
def up(port: LocalPort = None, data_dir: DataFolder = None) -> None:
    """Start Postgres, Redis, web, worker and scheduler on loopback, until Ctrl-C."""
    from tillproof.cli.up import run_up

    with explained():
        run_up(port=port, data_dir=data_dir)


@app.command(rich_help_panel=_PRODUCTION)
def web(
    host: str = "127.0.0.1", port: Annotated[int, typer.Option(min=1, max=65535)] = 8000
) -> None:
    """Serve the API, the pages and the sandboxes."""
    with explained(logs=True):
        from tillproof.web.server import WebServer

        WebServer(host=host, port=port).run()


@app.command(rich_help_panel=_PRODUCTION)
def worker() -> None:
    """Carry out attempts."""
    with explained(logs=True):
        from tillproof_workers.worker import run

        run()


@app.command(rich_help_panel=_PRODUCTION)
def scheduler() -> None:
    """Recover interrupted work, and wake workers."""
    with explained(logs=True):
        from tillproof_workers.scheduler import run

        run()


@app.command(rich_help_panel=_PRODUCTION)
def migrate() -> None:
    """Bring the database up to date."""
    from tillproof.infra import migrations

    with explained(logs=True):
        migrations.migrate()


@admin.command()
def create_org(
    name: str,
    owner: Annotated[str, typer.Option(metavar="EMAIL")],
    plan: Annotated[str, typer.Option(metavar="SLUG", help="free, pro or guard.")] = "free",
    data_dir: DataFolder = None,
) -> None:
    """Create an organisation, and print its id, API key and sign-in link as JSON."""
    from tillproof.cli import administration

    with explained():
        typer.echo(administration.create_org(name, owner=owner, plan=plan, data_dir=data_dir))


@admin.command()
def login_link(
    org_id: UUID,
    email: Annotated[str, typer.Option("--email", metavar="EMAIL")],
    data_dir: DataFolder = None,
) -> None:
    """Print a new sign-in link for a member of an organisation."""
    from tillproof.cli import administration

    with explained():
        typer.echo(administration.login_link(org_id, email=email, data_dir=data_dir))
