"""The demo from start to stop."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tillproof.cli.loading import loading
from tillproof.cli.local import free_port, stop_on_signals
from tillproof.cli.stack import Stack, choose_port, empty_stack, open_data_dir, serving
from tillproof.cli.terminal import command_line, console
from tillproof.cli.up import serve_until_stopped

_INTERRUPTED = 130


@dataclass(frozen=True)
class _Outcome:
    as_expected: bool
    api_key: str
    login_url: str
    new_link_command: str
    samples_url: str


def run_demo(*, port: int | None, path: Path | None, exit_after: bool, timeout_seconds: int) -> int:
    """Return the exit status: 0 only if the careful agent passed and the careless one failed."""
    status = _INTERRUPTED
    data_dir = open_data_dir(path)
    with (
        suppress(KeyboardInterrupt),
        stop_on_signals(),
        empty_stack(data_dir, port=choose_port(port, data_dir)) as stack,
    ):
        outcome = _test_samples(stack, path, timeout_seconds)
        status = 0 if outcome.as_expected else 1
        if not outcome.as_expected:
            console.print(f"These are not the expected verdicts. See the logs in {data_dir.logs}\n")
        if exit_after:
            again = command_line("up", "--port", str(stack.port), data_dir=path)
            console.print("The service stops now. Before you open the link, start it again:")
            console.print(f"  {again}")
            _print_link(outcome)
        else:
            console.print(f"More sample agents, one flaw each: {outcome.samples_url}")
            console.print(f"To test your own agent, see {stack.url}/docs and use this key:")
            console.print(f"  {outcome.api_key}")
            console.print("The service runs until you press Ctrl-C.")
            _print_link(outcome)
            serve_until_stopped(stack)
    return status


def _test_samples(stack: Stack, path: Path | None, timeout_seconds: int) -> _Outcome:
    console.print("Starting Postgres, Redis, Tillproof and the sample agents…", style="dim")
    port = free_port()
    samples_url = f"http://127.0.0.1:{port}"
    stack.start("samples", "--port", str(port), module="tillproof.samples")
    with serving(stack):
        # Imported only now that every child is under way.
        with loading():
            from tillproof.cli.demo import runs, verdicts

        credentials = runs.found_demo_organisation()
    stack.wait_until_healthy()
    stack.wait_for(samples_url, what="the sample agents")
    *finished, stress_test = runs.run_samples(
        stack, samples_url, api_key=credentials.api_key, timeout_seconds=timeout_seconds
    )
    verdicts.print_verdicts(finished)
    console.print("A sample stress report for a made-up shop, once you have signed in:")
    console.print(f"  {stress_test.url}/report\n", style="cyan")
    as_expected = all(run.verdict is runs.EXPECTED[run.agent_name] for run in finished)
    member = (str(credentials.org_id), "--email", runs.OWNER_EMAIL)
    new_link = command_line("admin", "login-link", *member, data_dir=path)
    return _Outcome(as_expected, credentials.api_key, credentials.login_url, new_link, samples_url)


def _print_link(outcome: _Outcome) -> None:
    console.print(f"For another sign-in link: {outcome.new_link_command}", style="dim")
    console.print("\nSee the evidence for each verdict (the link signs you in once):", style="bold")
    console.print(f"  {outcome.login_url}", style="bold cyan")
