"""What `init` writes, the GitHub Action, and the recipes in examples/ci."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.harness.agents import FORBIDDEN, OWED, refunds
from tests.harness.service import PATIENCE_SECONDS
from tillproof.cli.client.config import load, parse

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = Path(".github/workflows/tillproof.yml")


def shell(*command, **variables):
    return subprocess.run(
        ["bash", "--noprofile", "--norc", *map(str, command)],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def action_step(installed, **inputs):
    """Run the Action's last step as a runner does, with `installed` as the command."""
    step = ACTION["runs"]["steps"][-1]
    program(Path("tillproof/bin/tillproof"), installed)
    Path("step.sh").write_text(step["run"])
    names = {key: re.fullmatch(r"\${{ inputs\.(.+) }}", it)[1] for key, it in step["env"].items()}
    assert {*names.values(), "working-directory"} == set(ACTION["inputs"])
    variables = {key: inputs.get(name.replace("-", "_"), "") for key, name in names.items()}
    return shell("-eo", "pipefail", "step.sh", RUNNER_TEMP=str(Path.cwd()), **variables)


def test_init_writes_settings_that_are_read_back(tillproof):
    name, start = 'Zoë\'s "bot" \\ 🤖', "PORT=8080 npm start"
    flags = ("--agent", name, "--relay", "http://localhost:8080/", "--start", start)

    printed = tillproof("init", *flags, "--action", "made-up/tillproof@v1", exits=0).stdout

    assert (load(None).agent, load(None).start) == (name, start)
    step = yaml.safe_load(WORKFLOW.read_text())["jobs"]["tillproof"]["steps"][-1]
    assert step["uses"] == "made-up/tillproof@v1"
    assert set(step["with"]) <= set(ACTION["inputs"])
    assert "replace" not in printed


def test_init_says_what_to_fill_in_and_its_examples_are_valid(tillproof):
    printed = tillproof("init", exits=0).stdout

    assert "set agent" in printed
    assert "replace OWNER/REPOSITORY@REF" in printed
    uncommented = re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", Path("tillproof.toml").read_text())
    assert parse(uncommented.encode()).waivers


def test_init_overwrites_nothing(tillproof):
    Path("tillproof.toml").write_text("mine")
    tillproof("init", "--action", "a/b@c\nrun: x", exits=2)
    assert not WORKFLOW.exists()

    assert "Kept tillproof.toml" in tillproof("init", exits=0).stdout
    assert Path("tillproof.toml").read_text() == "mine"
    assert WORKFLOW.exists()

    again = tillproof("init", "--agent", "support", "--action", "a/b@c", exits=0).stdout
    assert 'In tillproof.toml, check that agent = "support"' in again
    assert "check that the Tillproof step uses a/b@c" in again
    assert "a/b@c" not in WORKFLOW.read_text()


@pytest.mark.parametrize("action", [(), ("--action", "./vendor")], ids=["to-fill-in", "local"])
def test_actionlint_accepts_the_workflow(tillproof, action):
    """Given the Action as a local one, actionlint checks its metadata and inputs too."""
    places = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    actionlint = shutil.which("actionlint", path=places)
    if not actionlint:
        pytest.skip("needs actionlint on PATH")
    for folder in (".git", "vendor"):
        Path(folder).mkdir()
    shutil.copy(ROOT / "action.yml", "vendor")
    tillproof("init", *action, exits=0)

    linted = subprocess.run([actionlint, WORKFLOW], capture_output=True, text=True)

    assert (linted.returncode, linted.stdout + linted.stderr) == (0, "")


def test_the_action_passes_its_inputs_as_they_are():
    odd = 'it\'s "$(echo x)" * `y`; --z'

    done = action_step(
        "printf '%s\\n' \"$@\"",
        agent=odd,
        scenarios="a, b\nc\n",
        relay_headers="A: 1\nB: 2 \\ 3\n",
        lease_key="true",
        retry="false",
        seed="0",
        languages="en, de",
        model_voice="true",
    )

    assert done.stdout.splitlines() == [
        *("run", f"--agent={odd}", "--scenario=a", "--scenario=b", "--scenario=c"),
        *("--seed=0", "--language=en", "--language=de", "--model-voice"),
        *("--relay-header=A: 1", "--relay-header=B: 2 \\ 3", "--lease-key", "--no-retry"),
    ]
    assert action_step("true", retry="no").returncode == 2
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_action_turns_the_build_red_with_the_reason(service, org, scripted, github):
    org.add_agent(scripted(refunds).url, name="support")

    done = action_step(
        f'exec "{sys.executable}" -m tillproof "$@"',
        url=service.url,
        api_key=org.api_key,
        agent="support",
        scenarios=FORBIDDEN,
        attempts="1",
    )

    assert done.returncode == 1, done.stderr
    outputs = dict(line.split("=", 1) for line in github[1].read_text().splitlines())
    assert set(outputs) == set(ACTION["outputs"])
    assert (outputs["verdict"], outputs["exit-code"]) == ("FAIL", "1")
    attempt = org.attempts_of(org.get_run(outputs["run-id"]))[0]
    check = attempt["checks"][0]
    for text in (check["rule"], check["expected"], check["actual"], "€500.00", attempt["url"]):
        assert text in done.stdout
    assert attempt["url"] in github[0].read_text()
    assert f"::error::FAIL {FORBIDDEN}" in done.stderr


def test_the_client_needs_only_what_the_action_installs():
    sources = [
        *ROOT.glob("app/tillproof/cli/client/*.py"),
        *ROOT.glob("app/tillproof/cli/relay/*.py"),
    ]
    modules = set()
    for node in (node for path in sources for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    ours = ("tillproof.cli.client", "tillproof.cli.relay")
    outside = {name.partition(".")[0] for name in modules if not name.startswith(ours)}

    assert outside - sys.stdlib_module_names == {"httpx"}


def test_the_gitlab_job_passes_the_merge_requests_base_as_its_baseline(tmp_path):
    job = yaml.safe_load((ROOT / "examples/ci/gitlab-ci.yml").read_text())["tillproof"]
    program(tmp_path / "venv/bin/tillproof", 'echo "$@"')
    script = job["script"][0].replace("/opt/tillproof", str(tmp_path))

    done = shell("-c", script, CI_MERGE_REQUEST_DIFF_BASE_SHA="base", CI_COMMIT_BEFORE_SHA="0")

    assert done.stdout == f"run --junit {job['artifacts']['reports']['junit']} --baseline base\n"


def test_the_curl_recipe_exits_as_the_command_does(signed_in, scripted):
    signed_in.add_agent(scripted(refunds).url, name="a & b")
    signed_in.api.post("/suites", json={"name": "limit", "scenarios": [FORBIDDEN]})
    recipe = ROOT / "examples/ci/curl.sh"

    done = shell(recipe, "a & b", "limit")

    assert done.returncode == 1, done.stderr
    assert done.stdout.splitlines()[:2] == [f"FAIL\t{FORBIDDEN}", f"PASS\t{OWED}"]
    assert shell(recipe, "nobody").returncode == 2
    assert shell(recipe, "a & b", "nothing").returncode == 2
    assert shell(recipe, "a & b", TILLPROOF_API_KEY="wrong").returncode == 4
