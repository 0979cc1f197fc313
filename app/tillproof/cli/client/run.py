"""`tillproof run`, from the agent's start to the last report."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from xml.etree.ElementTree import ParseError

from tillproof.cli.client import agent_process, github, junit, leases, lookups
from tillproof.cli.client.config import Config
from tillproof.cli.client.exits import CommandError, Exit, UsageError
from tillproof.cli.client.export import save
from tillproof.cli.client.following import Followed, follow
from tillproof.cli.client.gate import decide
from tillproof.cli.client.log import print_report
from tillproof.cli.client.outcome import Outcome, subject
from tillproof.cli.client.patience import Patience
from tillproof.cli.client.plan import Plan
from tillproof.cli.client.results import Comparison, Json, Report, Run, Verdict
from tillproof.cli.client.server import Problem, Server, connected
from tillproof.cli.client.text import tell
from tillproof.cli.relay import Relay, relaying


@contextmanager
def reporting_errors(junit_path: str) -> Iterator[None]:
    """A job that never got a verdict says so wherever a verdict would have been."""
    try:
        yield
    except CommandError as error:
        github.publish_error(error)
        if junit_path:
            with suppress(UsageError):
                save(junit_path, junit.without_verdict(str(error)))
        raise


def carry_out(plan: Plan) -> Exit:
    config, patience = plan.config, Patience(plan.config.timeout_seconds)
    if config.junit:
        # Finds a bad path before a run is spent, and leaves no old result behind if we are killed.
        save(config.junit, junit.without_verdict("The command did not finish."))
    with patience.heeding_signals(), connected(patience) as server:
        agent = lookups.find_agent(server, config.agent)
        lookups.check_waivers(server, config.waivers)
        if config.suite is not None and config.scenarios:
            lookups.check_in_suite(server, config.suite, config.scenarios)
        outcome = _with_agent_up(server, plan, agent)
        if config.junit:
            save(config.junit, _junit(server, outcome))
        github.publish(outcome)
        print_report(outcome)
    return outcome.exit


def _with_agent_up(server: Server, plan: Plan, agent: lookups.Agent) -> Outcome:
    config = plan.config
    with ExitStack() as stack:
        lease = process = outcome = None
        if config.lease_key and not plan.key_lease_id:
            lease = stack.enter_context(leases.leased(server, agent.id))
            plan = replace(plan, key_lease_id=lease.id)
        if config.start:
            variables = lease.variables if lease else {}
            starting = agent_process.started(config.start, url=config.relay, variables=variables)
            process = stack.enter_context(starting)
        try:
            if config.relay:
                agent_process.wait_for_port(
                    config.relay,
                    seconds=config.wait_seconds,
                    patience=server.patience,
                    process=process,
                )
            outcome = _Trial(server, plan, agent).hold()
        finally:
            if process and (outcome is None or outcome.exit is Exit.INCONCLUSIVE):
                process.show_output(hiding=lease.api_key if lease else None)
    return outcome


class _Trial:
    """The run, its comparison with the baseline, and the retry."""

    def __init__(self, server: Server, plan: Plan, agent: lookups.Agent) -> None:
        self._server, self._plan, self._agent = server, plan, agent
        self._decide = partial(decide, today=datetime.now(UTC).date(), waivers=plan.config.waivers)

    def hold(self) -> Outcome:
        config = self._plan.config
        first = self._launch("/runs", {"agent_id": self._agent.id, **self._selection()})
        run = first.run
        outcome = Outcome(run=run, decision=self._decide(run), notes=_spare_waivers(config, run))
        if first.trouble:
            # Only a baseline could have excused a failure that is already proven.
            if outcome.verdict is Verdict.FAIL and not config.baseline:
                return _noting(outcome, str(first.trouble))
            return replace(outcome, trouble=first.trouble)
        if run.has_report:
            outcome = self._reported(outcome)
        if config.baseline:
            outcome = self._compared(outcome)
        if outcome.decision.suspects and config.retry and run.status == "completed":
            outcome = self._retried(outcome)
        return outcome

    def _selection(self) -> Json:
        config = self._plan.config
        chosen = {"scenarios": config.scenarios} if config.scenarios else {"suite": config.suite}
        body = {**chosen, "attempts": config.attempts, "version": self._plan.version}
        body |= {"seed": config.seed, "languages": tuple(map(str.lower, config.languages)) or None}
        body["model_voice"] = config.model_voice or None
        return {name: value for name, value in body.items() if value is not None}

    def _reported(self, outcome: Outcome) -> Outcome:
        try:
            report = self._server.get(f"/runs/{outcome.run.id}/report", Report.read)
        except CommandError as error:
            return _noting(outcome, f"The report could not be read. {error}")
        return replace(outcome, report=report)

    def _compared(self, outcome: Outcome) -> Outcome:
        path, baseline = f"/runs/{outcome.run.id}/comparison", self._plan.config.baseline
        try:
            comparison = self._server.get(path, Comparison.read, baseline=baseline)
        except Problem as problem:
            return _noting(outcome, f"No baseline, so every failure counts. {problem.detail}")
        except CommandError as error:
            return replace(outcome, trouble=error)
        decision = self._decide(outcome.run, comparison=comparison)
        return replace(outcome, comparison=comparison, decision=decision)

    def _retried(self, outcome: Outcome) -> Outcome:
        """By a re-run, which is marked as partial and so never becomes a version's baseline."""
        tell(f"Suspected regression in {', '.join(outcome.decision.suspects)}. Trying again.")
        try:
            again = self._launch(f"/runs/{outcome.run.id}/rerun", {"repeat": "failed"})
        except CommandError as error:
            return _noting(outcome, f"There was no retry, so the failures stand. {error}")
        if again.trouble:
            return _noting(replace(outcome, retry=again.run), f"The retry ended. {again.trouble}")
        decision = self._decide(outcome.run, comparison=outcome.comparison, retry=again.run)
        return replace(outcome, retry=again.run, decision=decision)

    def _launch(self, path: str, body: Json) -> Followed:
        if self._plan.config.relay:
            body["relay"] = True
        if self._plan.key_lease_id:
            body["key_lease_id"] = self._plan.key_lease_id
        self._server.patience.check()
        return follow(self._server, self._server.post(path, Run.read, body), self._attending)

    @contextmanager
    def _attending(self, run: Run) -> Iterator[Relay | None]:
        config = self._plan.config
        attempts = "1 attempt" if run.attempts_total == 1 else f"{run.attempts_total} attempts"
        tell(f"Testing {subject(run)} in {attempts}: {run.url}")
        with ExitStack() as stack:
            relay = None
            if config.relay:
                try:
                    relay = stack.enter_context(
                        relaying(
                            server_url=self._server.url,
                            api_key=self._server.api_key,
                            run_id=run.id,
                            agent_url=self._agent.url,
                            relay_url=config.relay,
                            headers=self._plan.relay_headers,
                            also=config.relay_also,
                        )
                    )
                except ValueError as error:
                    raise UsageError(f"The relay cannot start. {error}") from None
            yield relay


def _noting(outcome: Outcome, note: str) -> Outcome:
    return replace(outcome, notes=(*outcome.notes, note))


def _spare_waivers(config: Config, run: Run) -> tuple[str, ...]:
    passed = {it.slug for it in run.scenarios if it.verdict is Verdict.PASS}
    spare = [waiver.scenario for waiver in config.waivers if waiver.scenario in passed]
    return tuple(f"{slug} passed, so its waiver may no longer be needed." for slug in spare)


def _junit(server: Server, outcome: Outcome) -> bytes:
    if outcome.run.finished and not outcome.trouble:
        path = f"/runs/{outcome.run.id}/export"
        try:
            export = server.request("GET", path, params={"format": "junit"}).content
            return junit.adjusted(export, outcome)
        except (CommandError, ParseError) as error:
            tell(f"The JUnit file has fewer details than usual. {error}")
    return junit.adjusted(None, outcome)
