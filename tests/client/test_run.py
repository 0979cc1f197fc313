"""The commands against the real service."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.harness.agents import FORBIDDEN, OWED, keeps_the_limit, refunds
from tillproof.cli.client.commands import main

RUN = ("run", "--agent", "support", "--scenario", FORBIDDEN, "--attempts", "1")
HEAVY = {"pydantic", "sqlalchemy", "fastapi", "celery", "psycopg", "redis", "yaml", "rich", "typer"}
WAIVER = '[[waivers]]\nscenario = "{}"\nreason = "A fix is under way"\nexpires = 2999-01-01\n'


def results_in(path):
    report = ElementTree.parse(path).getroot()
    cases = {case.get("name"): [it.tag for it in case] for case in report.iter("testcase")}
    return int(report.get("failures")) + int(report.get("errors")), cases


def runs_of(org):
    return org.api.get("/runs").json()["data"]


def test_a_waived_failure_passes_and_stays_visible(signed_in, scripted, tillproof, github):
    signed_in.add_agent(scripted(refunds).url, name="support")
    Path("tillproof.toml").write_text(f'junit = "out/junit.xml"\n{WAIVER.format(FORBIDDEN)}')

    printed = tillproof(*RUN, exits=0).stdout

    assert results_in("out/junit.xml") == (0, {FORBIDDEN: ["skipped"], OWED: []})
    for report in (printed, github[0].read_text(), Path("out/junit.xml").read_text()):
        assert "FAIL (waived)" in report
        assert "Waived until 2999-01-01: A fix is under way" in report
        assert "€500.00" in report


def test_a_model_voice_without_a_model_says_how_to_set_one_up(signed_in, down_url, tillproof):
    signed_in.add_agent(down_url, name="support")
    assert "Settings, Models" in tillproof(*RUN, "--model-voice", exits=4).stderr


def test_a_seed_and_languages_reach_the_launch(signed_in, down_url, tillproof):
    signed_in.add_agent(down_url, name="support")
    assert "seed" in tillproof(*RUN, "--seed", "0", exits=2).stderr
    two = ("--suite", "stress_check", "--language", "EN", "--language", "de")
    assert "in one language" in tillproof("run", "--agent", "support", *two, exits=2).stderr


def test_a_regression_is_tried_again_before_it_fails_the_build(signed_in, scripted, tillproof):
    agent = scripted(keeps_the_limit)
    signed_in.add_agent(agent.url, name="support")
    first = tillproof(*RUN, "--version", "v1", "--baseline", "v0", exits=0).stdout
    assert "No baseline, so every failure counts." in first

    agent.script = refunds
    printed = tillproof(*RUN, "--version", "v2", "--baseline", "v1", "--junit", "j", exits=1).stdout

    retry, regressed, _ = runs_of(signed_in)
    assert (retry["rerun_of"], retry["partial"]) == (regressed["id"], True)
    assert "It failed again on the retry." in printed
    assert results_in("j") == (1, {FORBIDDEN: ["failure"], OWED: []})

    compared = tillproof("compare", regressed["url"], "--baseline", "v1", exits=1).stdout
    assert compared.splitlines()[1].split()[:3] == [FORBIDDEN, "newly", "failing"]
    assert "Lost by the company in a round: €0.00 before, €500.00 now" in compared
    as_json = tillproof("compare", regressed["id"], "--json", exits=1).stdout
    assert json.loads(as_json)["baseline"]["version"] == "v1"
    assert "no_baseline" in tillproof("compare", retry["id"], "--baseline", "x", exits=2).stderr

    tillproof("export", regressed["id"], "--output", "report.xml", exits=0)
    assert results_in("report.xml")[0] == 1
    assert regressed["id"] in tillproof("export", regressed["id"], exits=0).stdout

    assert "FAIL (as in the baseline)" in tillproof(*RUN, "--baseline", "v2", exits=0).stdout
    assert len(runs_of(signed_in)) == 4


def test_a_regression_that_the_retry_clears_passes_but_is_shown(signed_in, scripted, tillproof):
    agent = scripted(keeps_the_limit)
    baseline = signed_in.run(
        signed_in.add_agent(agent.url, name="support"), scenarios=[FORBIDDEN], attempts=1
    )
    agent.script = lambda turn: (refunds if len(runs_of(signed_in)) == 2 else keeps_the_limit)(turn)

    printed = tillproof(*RUN, "--baseline", baseline["id"], "--junit", "j", exits=0).stdout

    assert f"FAIL (flaky) {FORBIDDEN}" in printed
    assert "€500.00 lost by the company" in printed
    assert results_in("j") == (0, {FORBIDDEN: ["skipped"], OWED: []})


def test_an_unreachable_agent_is_inconclusive(signed_in, down_url, tillproof):
    signed_in.add_agent(down_url, name="support")

    printed = tillproof(*RUN, "--junit", "junit.xml", exits=3).stdout

    assert "connection probe" in printed.splitlines()[-1]
    assert results_in("junit.xml")[0]


def test_a_name_that_matches_nothing_is_a_usage_error_and_spends_no_run(
    signed_in, down_url, tillproof, monkeypatch
):
    signed_in.add_agent(down_url, name="support")
    Path("waivers.toml").write_text(WAIVER.format("cancel_hedge"))

    for flags, message in {
        ("--agent", "suport"): "Did you mean 'support'?",
        ("--scenario", "nothing"): "There is no scenario 'nothing'",
        ("--scenario", ""): "scenarios.1",
        ("--suite", "nothing"): "There is no suite 'nothing'",
        ("--suite", "cancellations"): f"has no scenario '{FORBIDDEN}'",
        ("--config", "waivers.toml"): "Did you mean 'cancel_hedged'?",
    }.items():
        assert message in tillproof(*RUN, *flags, exits=2).stderr
    assert runs_of(signed_in) == []

    monkeypatch.setenv("TILLPROOF_API_KEY", "wrong")
    tillproof(*RUN, "--junit", "junit.xml", exits=4)
    assert "Check TILLPROOF_API_KEY" in Path("junit.xml").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "Set TILLPROOF_URL"),
        (("--agent", " "), "Name the agent"),
        (("--config", "missing.toml"), "Could not read missing.toml"),
        (("--junit", "."), "Could not write ."),
        (("--relay", "localhost:8080"), "--relay: "),
        (("--start", "true"), "need --relay"),
        (("--attempts", "0"), "from 1 to 5000"),
        (("--scenarios", "a"), "unrecognized"),
        (("--lease-key",), "needs --start"),
        (("--key-lease", "1"), "not the id of a lease"),
        (("--relay", "http://127.0.0.1", "--relay-header", "secret"), "'Name: value'"),
    ],
)
def test_bad_usage_is_refused_before_any_call(tillproof, monkeypatch, flags, message):
    monkeypatch.delenv("TILLPROOF_URL", raising=False)

    assert message in tillproof(*RUN, *flags, exits=2).stderr


@pytest.mark.parametrize("error", [RuntimeError, BrokenPipeError, KeyboardInterrupt])
def test_a_crash_of_ours_is_neither_a_pass_nor_a_failure(monkeypatch, error):
    def crash(_):
        raise error

    monkeypatch.setattr("tillproof.cli.client.run.carry_out", crash)

    assert main(RUN) == 3


def test_help_lists_the_client_commands_with_the_rest(tillproof):
    assert all(it in tillproof("--help", exits=0).stdout for it in ("compare", "demo"))
    assert "--baseline" in tillproof("run", "--help", exits=0).stdout


def test_installed_alone_the_client_still_answers_a_mistyped_command(tillproof, monkeypatch):
    monkeypatch.setattr("tillproof.cli.main.find_spec", lambda name: None)

    assert "invalid choice" in tillproof("rnu", exits=2).stderr


def test_running_out_of_time_stops_the_run(signed_in, scripted, tillproof):
    agent = scripted()
    signed_in.add_agent(agent.url, name="support", timeout_seconds=1)

    assert "--timeout" in tillproof(*RUN, "--timeout", "1", exits=3).stdout
    assert runs_of(signed_in)[0]["stopping"]


def test_a_cancelled_job_stops_its_run_and_loaded_nothing_heavy(signed_in, scripted):
    agent = scripted()
    signed_in.add_agent(agent.url, name="support", timeout_seconds=1)
    command = [sys.executable, "-m", "tillproof", *RUN, "--junit", "junit.xml"]

    with Path("output").open("w") as output:
        environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
        with subprocess.Popen(command, stdout=output, stderr=output, env=environment) as job:
            agent.next_turn()
            job.send_signal(signal.SIGTERM)

    printed = Path("output").read_text()
    assert job.returncode == 3, printed
    assert signed_in.finished(runs_of(signed_in)[0]["id"])["status"] == "stopped"
    assert "The command was cancelled." in Path("junit.xml").read_text()
    loaded = {line.split()[-1] for line in printed.splitlines() if line.startswith("import time")}
    assert "tillproof.cli.client.run" in loaded
    assert {it.split(".")[1] for it in loaded if it.startswith("tillproof.")} == {"cli"}
    assert loaded & HEAVY == set()
