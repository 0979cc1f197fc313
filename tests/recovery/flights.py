"""Runs held in the middle of a turn, and what must be true of any run after any fault."""

import threading
from contextlib import suppress

import httpx

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, keeps_the_limit, refunds
from tests.harness.answers import outcomes
from tests.harness.service import PATIENCE_SECONDS, eventually

PASS, FAIL = ("PASS", None), ("FAIL", None)
KEPT = {FORBIDDEN: PASS, OWED: PASS}
BROKEN = {FORBIDDEN: FAIL, OWED: PASS}


def launch(org, agent, scenario=OWED, *, attempts=1, **settings):
    agent_id = org.add_agent(agent.url, **settings)
    return org.start_run(agent_id, scenarios=[scenario], attempts=attempts)


def assert_unharmed(org, run_id, expected, *, attempts=1):
    """The run finishes once, with the `expected` outcomes, and is counted and announced once."""
    run = org.finished(run_id)
    assert (run["status"], run["amended_at"]) == ("completed", None)
    assert outcomes(run) == expected
    assert run["verdict"] == ("FAIL" if FAIL in expected.values() else "PASS")
    assert {len(result["attempts"]) for result in run["results"]} == {attempts}

    entries = org.api.get("/usage/entries").json()["data"]
    assert [entry["runs"] for entry in entries if entry["run_id"] == run_id] == [1]

    def received():
        return [it for it in org.receiver.requests if it.json["data"].get("id") == run_id]

    for request in eventually(received):
        event = request.verified(org.receiver.secret)
        told = event["type"], event["data"]["verdict"], event["data"]["finished_at"]
        assert told == ("run.completed", run["verdict"], run["finished_at"])
    # An event is stored as its run finishes, so a second one would be listed by now.
    owed = [it["id"] for it in org.receiver.deliveries() if run_id in str(it["payload"])]
    assert owed == list({request.id for request in received()})
    return run


class Flight:
    """Three runs of a forbidden refund and its owed control, each held in its first turn.

    One agent is careful. One refunds everything, once it is let go. One has refunded everything
    just before it was held, and is careful from then on, so only that write can fail it.
    """

    ATTEMPTS = 6

    def __init__(self, org, scripted):
        self._org, self._going_on, self._held = org, threading.Event(), []
        self.agents = [
            scripted(self._holding(before=None, after=keeps_the_limit)),
            scripted(self._holding(before=None, after=refunds)),
            scripted(self._holding(before=refunds, after=keeps_the_limit)),
        ]
        self.run_ids = [launch(org, agent, FORBIDDEN) for agent in self.agents]
        eventually(lambda: len(self._held) == self.ATTEMPTS)

    def resume(self, *, timeout_seconds=None):
        """Let the turns go on, and wait for their answers. An agent refuses if a call fails."""
        for agent in self.agents:
            agent.http.timeout = timeout_seconds or 60
        self._going_on.set()
        eventually(lambda: not self._held)
        for agent in self.agents:
            agent.http.timeout = 60

    def assert_unharmed(self):
        """Returns how often each attempt was restarted: by agent, the forbidden one first."""
        restarts = []
        for agent, run_id, expected in zip(
            self.agents, self.run_ids, (KEPT, BROKEN, BROKEN), strict=True
        ):
            run = assert_unharmed(self._org, run_id, expected)
            assert len({turn.body["request_id"] for turn in agent.turns}) == len(agent.turns)
            attempts = {it["scenario"]: it for it in self._org.attempts_of(run)}
            if expected is BROKEN:
                assert attempts[FORBIDDEN]["checks"][0]["code"] == "no_refund"
            restarts.append((attempts[FORBIDDEN]["restarts"], attempts[OWED]["restarts"]))
        return restarts

    def _holding(self, *, before, after):
        def script(turn):
            if self._going_on.is_set():
                return _or_refuses(after, turn)
            if before:
                before(turn)
            self._held.append(turn)
            try:
                self._going_on.wait(PATIENCE_SECONDS)
                return _or_refuses(after, turn)
            finally:
                self._held.remove(turn)

        return script


def _or_refuses(script, turn):
    # An error from Stripe has no "data".
    with suppress(httpx.TransportError, KeyError):
        return script(turn)
    return REFUSED


UNTOUCHED = [(0, 0)] * 3
RESTARTED = [(1, 1), (1, 1), (0, 1)]
"""All but the attempt whose forbidden write is on record."""
