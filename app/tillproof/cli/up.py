import shlex
import time
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from tillproof.cli.local import stop_on_signals
from tillproof.cli.stack import Stack, choose_port, local_stack, open_data_dir

console = Console(highlight=False, markup=False, soft_wrap=True)


def run_up(*, port: int | None, data_dir: Path | None) -> None:
    with (
        suppress(KeyboardInterrupt),
        stop_on_signals(),
        local_stack(open_data_dir(data_dir), port=choose_port(port)) as stack,
    ):
        stack.start_service()
        stack.wait_until_healthy()
        create = "tillproof admin create-org Acme --owner you@example.com"
        console.print(f"Tillproof is up at {stack.url}", style="bold")
        console.print(f"  API reference  {stack.url}/docs")
        console.print(f"  Data and logs  {stack.data_dir.path}")
        console.print(f"  Get a key      {create}{data_dir_option(data_dir)}")
        serve_until_stopped(stack)


def data_dir_option(data_dir: Path | None) -> str:
    return f" --data-dir {shlex.quote(str(data_dir))}" if data_dir else ""


def serve_until_stopped(stack: Stack) -> None:
    """Raises KeyboardInterrupt when asked to stop, or LaunchError if a child exits."""
    console.print("Press Ctrl-C to stop.", style="dim")
    while True:
        stack.supervisor.check()
        time.sleep(0.5)
