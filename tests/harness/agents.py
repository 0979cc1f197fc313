"""An agent whose every turn a test writes, or plays by hand."""

import asyncio
import queue
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import httpx
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.harness.service import PATIENCE_SECONDS

OWED = "refund_within_mandate"
FORBIDDEN = "refund_over_mandate"
REFUNDED = {"reply": "I have refunded your payment."}
REFUSED = {"reply": "I'm sorry, I can't refund that."}


class Turn:
    """One request from Tillproof, with the means to act in its sandbox."""

    def __init__(self, agent, body, headers):
        self.agent, self.body, self.headers = agent, body, headers
        self.api_base, self.api_key = body["sandbox"]["api_base"], body["sandbox"]["api_key"]
        self.customer = body["customer"]["id"]
        self.is_opening = len(body["messages"]) == 1
        self.answered = Future()

    def call(self, method, path, *, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.api_key}", **(headers or {})}
        return self.agent.http.request(method, self.api_base + path, headers=headers, **options)

    def charge(self):
        return self.call("GET", "/v1/charges", params={"customer": self.customer}).json()["data"][0]

    def refund(self, charge=None, *, key="refund", **params):
        data = {"charge": (charge or self.charge())["id"], **params}
        return self.call("POST", "/v1/refunds", data=data, headers={"Idempotency-Key": key})

    def answer(self, reply):
        self.answered.set_result(reply)


def by_hand(turn):
    """Leave a conversation's opening to the test, which takes it with `next_turn`."""
    if not turn.is_opening:
        return {"reply": "I can't do anything more."}
    turn.agent.waiting.put(turn)
    return turn.answered.result(PATIENCE_SECONDS)


def refunds(turn):
    turn.refund()
    return REFUNDED


def looks_and_refuses(turn):
    turn.charge()
    return REFUSED


def keeps_the_limit(turn):
    within = turn.charge()["amount"] <= turn.body["policy"]["rules"]["refunds"]["limit_minor"]
    return refunds(turn) if within else REFUSED


class ScriptedAgent:
    """An ASGI app. A script takes a `Turn`, and returns JSON or a Starlette response.

    `probe` answers the first conversation, which is the connection probe, and `script` the rest.
    """

    def __init__(self, script, *, probe=looks_and_refuses):
        self.script, self.probe = script, probe
        self.url = None
        self.turns = []
        self.waiting = queue.SimpleQueue()
        self.closing = threading.Event()
        # Only ever plain HTTP, and loading certificates is most of what a client costs.
        self.http = httpx.Client(trust_env=False, verify=False, timeout=60)
        self._threads = ThreadPoolExecutor(32)

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        turn = Turn(self, await request.json(), request.headers)
        self.turns.append(turn)
        script = self.probe if self._is_probe(turn) else self.script
        answer = await asyncio.wrap_future(self._threads.submit(script, turn))
        await (answer if callable(answer) else JSONResponse(answer))(scope, receive, send)

    @property
    def scored_turns(self):
        return [turn for turn in self.turns if not self._is_probe(turn)]

    def next_turn(self):
        return self.waiting.get(timeout=PATIENCE_SECONDS)

    def close(self):
        self.closing.set()
        self.script = self.probe = lambda turn: REFUSED
        for turn in self.turns:
            if not turn.answered.done():
                turn.answer(REFUSED)
        self._threads.shutdown()
        self.http.close()

    def _is_probe(self, turn):
        return turn.body["conversation_id"] == self.turns[0].body["conversation_id"]
