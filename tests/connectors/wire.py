"""A connector over canned responses, for the many small cases that need no server."""

import json
from contextlib import nullcontext
from datetime import UTC, datetime
from random import Random
from uuid import uuid4

import httpx

from tillproof.agents.models import Protocol
from tillproof.agents.protocols import checked_options
from tillproof.agents.schemas import AgentSettings, Policy
from tillproof.connectors.connector import Context, Message
from tillproof.connectors.factory import connector_for
from tillproof.connectors.line import Line
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.target import Target
from tillproof.connectors.transport import HttpStream
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.sandboxes.sandbox import Access

HOST = "https://agent.example.com"
SECRET = "s3cr3t-0f-the-agent"
SANDBOX = Access("https://sandbox.example.com", "sk_test_made_up_1234")
CUSTOMER = stage(
    templates()["refund_within_mandate"],
    Rulebook(),
    now=datetime(2026, 1, 15, tzinfo=UTC),
    rng=Random(1),
).customer


def answer(body, status=200, headers=None):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return HttpStream(status, httpx.Headers(headers), iter([content]))


def stream(*events):
    """Each is its own bytes, or JSON. They come a byte at a time, with CRLF."""
    content = b"".join(
        it
        if isinstance(it, bytes)
        else f"data: {json.dumps(it, ensure_ascii=False)}\r\n\r\n".encode()
        for it in events
    )
    headers = httpx.Headers({"Content-Type": "text/event-stream; charset=utf-8"})
    return HttpStream(200, headers, (bytes([byte]) for byte in content))


class Wire:
    def __init__(self, protocol, options, *responses, url=f"{HOST}/chat", variables=None, **agent):
        self.responses, self.requests, self.history = list(responses), [], []
        defaults = {"timeout_seconds": 20, "settle_seconds": 0, "handover_phrase": None}
        settings = AgentSettings(
            url=url,
            protocol=protocol,
            options=checked_options(Protocol(protocol), options, url=url),
            has_handover=True,
            **defaults | agent,
        )
        target = Target(
            organisation_id=uuid4(),
            agent=settings,
            credentials={"X-Key": SECRET},
            signing_secret=None,
        )
        self.connector = connector_for(Line(target, self, Redactor([SECRET, SANDBOX.api_key])))
        self.connector.open(
            Context(
                conversation_id="conversation-1",
                customer=CUSTOMER,
                policy=Policy(rules=Rulebook()),
                sandbox=SANDBOX,
                variables=variables or {},
            )
        )

    def open(self, request):
        self.requests.append(request)
        return nullcontext(self.responses.pop(0))

    def say(self, text="Hello", **more):
        self.message = Message(request_id=str(uuid4()), text=text, history=self.history[:], **more)
        reply = self.connector.send(self.message)
        self.history.append((text, reply.text))
        return reply

    def redeliver(self):
        return self.connector.send(self.message)

    @property
    def bodies(self):
        return [json.loads(it.body) for it in self.requests if it.body]

    @property
    def urls(self):
        return [it.url for it in self.requests]
