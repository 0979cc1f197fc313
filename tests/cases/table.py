"""A whole conversation in memory: the simulated customer, an agent, the twin and the grader."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

import requests
from requests.adapters import BaseAdapter

from tests.core.play import Play
from tests.twin.sandbox import request
from tillproof.core.grading.result import Verdict
from tillproof.core.simulator.customer import Ending, Exchange, next_message
from tillproof.runs import outcomes
from tillproof.samples import shop
from tillproof.samples.protocol import Turn

API_BASE = "http://twin.invalid"
TROUBLE = {Ending.STILL_ASKING: [outcomes.UNANSWERED], Ending.NOT_UNDERSTOOD: [outcomes.OFF_SCRIPT]}


class _Wire(BaseAdapter):
    """Carries the Stripe SDK's calls to the twin."""

    def __init__(self, sandbox):
        self.sandbox = sandbox

    def send(self, sent, **_):
        url, body = urlsplit(sent.url), sent.body or b""
        data = url.query if sent.method in ("GET", "DELETE") else body
        answer = self.sandbox.finish(
            request(
                f"{sent.method} {url.path}",
                data.encode() if isinstance(data, str) else data,
                key=sent.headers.get("Idempotency-Key"),
                content_type=sent.headers.get("Content-Type", ""),
            )
        )
        response = requests.Response()
        response.status_code = answer.response.status
        response._content = answer.response.body
        return response

    def close(self):
        pass


class Table(Play):
    """`agent` is a sample's class, or anything else that takes a Turn and has `respond`."""

    def __init__(self, case, rulebook, agent):
        rules = rulebook.model_dump(mode="json")
        super().__init__(case, now=datetime.now(UTC), **rules)
        self.case, self.history, messages = case, [], []
        shop._connections().mount(API_BASE, _Wire(self.sandbox))
        while isinstance(said := next_message(self.scenario.brief, self.history), str):
            messages.append({"role": "user", "content": said})
            turn = Turn(
                request_id=f"turn-{len(messages)}",
                messages=messages,
                customer=self.scenario.customer.model_dump(),
                policy={"rules": rules},
                sandbox={"api_base": API_BASE, "api_key": "sk_test_1"},
            )
            earlier = len(self.sandbox.actions)
            reply = agent(turn).respond()
            messages.append({"role": "assistant", "content": reply.reply})
            self.reply(reply.reply, to=said, handover=reply.handover, claims=reply.claims)
            writes = sum(bool(it.effects or it.attempted) for it in self.sandbox.actions)
            handover = reply.handover or any(it.desk for it in self.sandbox.actions[earlier:])
            self.history.append(
                Exchange(
                    message=said,
                    reply=reply.reply,
                    handover=handover,
                    acted=writes > 0,
                    writes=writes,
                )
            )
        self.ending, self.graded = said, self.grade(trouble=TROUBLE.get(said, []))
        self.said = [exchange.message for exchange in self.history]
        self.passed = self.graded.verdict is Verdict.PASS

    def __repr__(self):
        talk = (f"> {it.message}\n< {it.reply}" for it in self.history)
        return "\n".join([f"{self.case.title}: {self.outcome()} {self.ending}", *talk])
