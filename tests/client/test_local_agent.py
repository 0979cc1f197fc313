"""An agent inside the job: --relay, --start and leased keys."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.harness.agents import OWED
from tillproof.cli.client.agent_process import is_listening
from tillproof.cli.local import free_port
from tillproof.cli.relay import Relay, RelayError

RUN = ("run", "--agent", "support", "--scenario", OWED, "--attempts", "1")
AGENT = shlex.join([sys.executable, str(Path(__file__).with_name("fixed_key_agent.py"))])


@pytest.fixture
def agent_id(signed_in, down_url):
    return signed_in.add_agent(down_url, name="support", relay_only=True, fixed_keys=True)


def has_ended(org, agent_id, lease_id):
    launch = {"agent_id": agent_id, "relay": True, "key_lease_id": lease_id}
    return org.api.post("/runs", json=launch).json().get("code") == "key_lease_ended"


def test_one_command_leases_a_key_starts_the_agent_relays_and_tidies_up(
    signed_in, agent_id, tillproof, github
):
    url = f"http://127.0.0.1:{(port := free_port())}"
    start = f"echo $TILLPROOF_KEY_LEASE $STRIPE_API_KEY > lease; {AGENT} {port} & wait"
    flags = ("--relay", url, "--relay-header", "X-Token: made-up", "--lease-key", "--start", start)

    result = tillproof(*RUN, *flags, exits=0)

    lease_id, key = Path("lease").read_text().split()
    assert [line for line in result.output.splitlines() if key in line] == [f"::add-mask::{key}"]
    assert not is_listening(url)
    assert has_ended(signed_in, agent_id, lease_id)


def test_an_agent_that_does_not_come_up_spends_no_run(signed_in, agent_id, down_url, tillproof):
    start = 'echo "::error::no module, with $STRIPE_API_KEY"; exit 7'

    crashed = tillproof(*RUN, "--relay", down_url, "--lease-key", "--start", start, exits=3).stderr
    absent = tillproof(*RUN, "--relay", down_url, "--wait", "1", exits=3).stderr

    assert "exited with status 7" in crashed
    assert "| : :error: :no module, with ***" in crashed
    assert "Nothing was listening" in absent
    assert "--relay" in tillproof(*RUN, exits=2).stderr
    assert signed_in.api.get("/runs").json()["data"] == []


def test_a_relay_that_gives_up_stops_the_run(signed_in, agent_id, scripted, tillproof, monkeypatch):
    def give_up(_):
        raise RelayError("Another relay has taken over.")

    monkeypatch.setattr(Relay, "check", give_up)
    signed_in.api.patch(f"/agents/{agent_id}", json={"fixed_keys": False}).raise_for_status()

    printed = tillproof(*RUN, "--relay", scripted().url, exits=3).stdout

    assert "The relay gave up. Another relay has taken over." in printed
    assert signed_in.api.get("/runs").json()["data"][0]["stopping"]


def test_whatever_already_has_the_port_is_not_tested(agent_id, scripted, tillproof):
    flags = ("--relay", scripted().url, "--start", "touch started")

    assert "already listening" in tillproof(*RUN, *flags, exits=2).stderr
    assert not Path("started").exists()


def test_a_script_leases_and_releases_a_key(signed_in, agent_id, tillproof, github, monkeypatch):
    lease = json.loads(tillproof("lease", "--agent", "support", exits=0).stdout)
    tillproof("release", lease["id"], exits=0)
    assert has_ended(signed_in, agent_id, lease["id"])

    lines = tillproof("lease", "--agent", "support", "--shell", exits=0).stdout.splitlines()
    variables = dict(shlex.split(line)[1].split("=", 1) for line in lines)
    monkeypatch.setenv("TILLPROOF_KEY_LEASE", variables["TILLPROOF_KEY_LEASE"])
    tillproof("release", exits=0)

    assert variables["STRIPE_API_BASE"] == lease["api_base"]
    assert "key_lease_ended" in tillproof(*RUN, "--relay", lease["api_base"], exits=4).stderr
