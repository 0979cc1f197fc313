"""`tillproof up`: the whole service, until it is asked to stop."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from tillproof.cli.local import stop_on_signals
from tillproof.cli.stack import Stack, choose_port, empty_stack, open_data_dir, serving
from tillproof.cli.terminal import command_line, console
from tillproof.infra.settings import PREFIX


def run_up(*, port: int | None, path: Path | None) -> None:
    data_dir = open_data_dir(path)
    with (
        suppress(KeyboardInterrupt),
        stop_on_signals(),
        empty_stack(data_dir, port=choose_port(port, data_dir)) as stack,
    ):
        console.print("Starting Tillproof…", style="dim")
        with serving(stack):
            stack.wait_until_healthy()
        # Given a database and no folder, the admin commands would look for every other setting too.
        folder = data_dir.path if os.environ.get(f"{PREFIX}DATABASE_URL") else path
        create = ("admin", "create-org", "Acme", "--owner", "you@example.com")
        console.print(f"Tillproof is up at {stack.url}", style="bold")
        console.print(f"  Sign up        {stack.url}/sign-up")
        console.print(f"  API reference  {stack.url}/docs")
        console.print(f"  Data and logs  {data_dir.path}")
        console.print(f"  Get a key      {command_line(*create, data_dir=folder)}")
        console.print("Press Ctrl-C to stop.", style="dim")
        serve_until_stopped(stack)


def serve_until_stopped(stack: Stack) -> NoReturn:
    """Print mail. Raises KeyboardInterrupt when asked to stop, or LaunchError if a child exits."""
    try:
        with stack.mail_file.open("a+", encoding="utf-8", errors="replace") as mail:
            while True:
                stack.supervisor.check()
                console.out(mail.read(), end="", highlight=False)
                time.sleep(0.5)
    except KeyboardInterrupt:
        # After SIGHUP there may be no terminal left to write to.
        with suppress(OSError):
            console.print("\nStopping…", style="dim")
        raise
