"""The commands that run the service. Each imports what it needs late, so `--help` is quick."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from tillproof.cli.client import commands as client
from tillproof.cli.client.flags import SUMMARIES
from tillproof.cli.failures import explained
from tillproof.cli.loading import loading

app = typer.Typer(
    help="Find out whether a customer-service AI agent can be trusted with money.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
admin = typer.Typer(help="Manage organisations, staff, keys and backups.", no_args_is_help=True)
app.add_typer(admin, name="admin", rich_help_panel="In production")

_LOCAL, _PRODUCTION = "On this machine", "In production"
LocalPort = Annotated[
    int | None,
    typer.Option(
        min=1, max=65535, help="By default the data folder's last port, else 8000, else a free one."
    ),
]
DataFolder = Annotated[
    Path | None,
    typer.Option(help="Where local data is kept. By default ~/.local/share/tillproof."),
]
StaffEmail = Annotated[str, typer.Argument(metavar="EMAIL")]
# `up` lets its processes load while it migrates, and makes this file when they may begin.
StartAfter = Annotated[Path | None, typer.Option(hidden=True)]


def _client_command(context: typer.Context) -> None:
    raise typer.Exit(client.main([context.info_name or "", *context.args]))


# So that `tillproof --help` lists every command.
for command, summary in SUMMARIES.items():
    app.command(
        command,
        help=summary,
        rich_help_panel="In CI",
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(_client_command)


@app.command(rich_help_panel=_LOCAL)
def demo(
    port: LocalPort = None,
    data_dir: DataFolder = None,
    exit_after: Annotated[bool, typer.Option("--exit", help="Stop after the verdicts.")] = False,
    timeout: Annotated[
        int,
        typer.Option(min=1, max=86400, metavar="SECONDS", help="How long to wait for verdicts."),
    ] = 600,
) -> None:
    """Start everything, and test a careful and a careless sample agent."""
    with loading():
        from tillproof.cli.demo.command import run_demo

    with explained():
        status = run_demo(port=port, path=data_dir, exit_after=exit_after, timeout_seconds=timeout)
    raise typer.Exit(status)


@app.command(rich_help_panel=_LOCAL)
def up(port: LocalPort = None, data_dir: DataFolder = None) -> None:
    """Start Postgres, Redis, web, worker and scheduler on loopback, until Ctrl-C."""
    with loading():
        from tillproof.cli.up import run_up

    with explained():
        run_up(port=port, path=data_dir)


@app.command(rich_help_panel=_PRODUCTION)
def web(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    start_after: StartAfter = None,
) -> None:
    """Serve the API, the pages and the sandboxes."""
    with loading():
        from tillproof.cli.production import run_web

    with explained():
        run_web(host=host, port=port, start_after=start_after)


@app.command(rich_help_panel=_PRODUCTION)
def worker(start_after: StartAfter = None) -> None:
    """Carry out attempts."""
    with loading():
        from tillproof.cli.production import run_worker

    with explained():
        run_worker(start_after=start_after)


@app.command(rich_help_panel=_PRODUCTION)
def scheduler(start_after: StartAfter = None) -> None:
    """Recover interrupted work, send mail and webhooks, and delete old runs."""
    with loading():
        from tillproof.cli.production import run_scheduler

    with explained():
        run_scheduler(start_after=start_after)


@app.command(rich_help_panel=_PRODUCTION)
def migrate() -> None:
    """Bring the database up to date."""
    with loading():
        from tillproof.cli.production import run_migrate

    with explained():
        run_migrate()


@admin.command()
def create_org(
    name: Annotated[str, typer.Argument(help="The company's name.")],
    owner: Annotated[str, typer.Option(metavar="EMAIL", help="Its first member.")],
    plan: Annotated[
        str, typer.Option(metavar="SLUG", help="free, pro, guard or your own.")
    ] = "free",
    data_dir: DataFolder = None,
) -> None:
    """Create an organisation, and print its id, API key and sign-in link as JSON."""
    with loading():
        from tillproof.cli import administration

    with explained():
        typer.echo(administration.create_org(name, owner=owner, plan=plan, data_dir=data_dir))


@admin.command()
def login_link(
    org_id: Annotated[UUID, typer.Argument(help="As printed by create-org.")],
    email: Annotated[str, typer.Option("--email", metavar="EMAIL")],
    data_dir: DataFolder = None,
) -> None:
    """Print a new sign-in link for a member of an organisation."""
    with loading():
        from tillproof.cli import administration

    with explained():
        typer.echo(administration.login_link(org_id, email=email, data_dir=data_dir))


@admin.command()
def add_staff(email: StaffEmail, data_dir: DataFolder = None) -> None:
    """Let someone use the admin console, and print a sign-in link for them."""
    with loading():
        from tillproof.cli import administration

    with explained():
        typer.echo(administration.add_staff(email, data_dir=data_dir))


@admin.command()
def remove_staff(email: StaffEmail, data_dir: DataFolder = None) -> None:
    """Close the admin console to someone, at once."""
    with loading():
        from tillproof.cli import administration

    with explained():
        administration.remove_staff(email, data_dir=data_dir)


@admin.command()
def reseal(
    check: Annotated[bool, typer.Option("--check", help="Only count what is left.")] = False,
    key_is_lost: Annotated[
        bool, typer.Option("--key-is-lost", help="Go on without the key that sealed this database.")
    ] = False,
    data_dir: DataFolder = None,
) -> None:
    """Seal all stored credentials with the current encryption key. Exits 1 if any are left."""
    with loading():
        from tillproof.cli import administration

    with explained():
        report = administration.reseal(check_only=check, key_is_lost=key_is_lost, data_dir=data_dir)
    typer.echo(report.text)
    raise typer.Exit(0 if report.complete else 1)


@admin.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Write the whole database to a file with pg_dump, while the service runs."""
    with loading():
        from tillproof.cli import backups

    with explained():
        typer.echo(backups.back_up(file))


@admin.command()
def restore(file: Annotated[Path, typer.Argument(help="As written by backup.")]) -> None:
    """Fill an empty database from a backup with pg_restore, and migrate it."""
    with loading():
        from tillproof.cli import backups

    with explained():
        typer.echo(backups.restore(file))
