"""Relays: the real one, and one that a test works by hand."""

import json
from base64 import b64decode, b64encode
from uuid import uuid4

from tests.harness.service import eventually, owner_connection
from tillproof.cli.relay import relaying
from tillproof.relays.waiting import PATIENCE

NOWHERE = "http://agent.invalid/chat"
"""An agent's registered address, which nothing ever calls."""


def relay_for(org, run_id, relay_url, **options):
    server_url = str(org.api.base_url).removesuffix("/api/v1/")
    usual = {"server_url": server_url, "api_key": org.api_key, "agent_url": NOWHERE}
    return relaying(run_id=run_id, relay_url=relay_url, **usual | options)


class HandRelay:
    def __init__(self, org, run_id):
        self.org, self.run_id, self.id = org, run_id, str(uuid4())
        self.number = self.received = 0

    def post(self, path, **body):
        address = f"/runs/{self.run_id}/relay/{path}"
        return self.org.api.post(address, json={"relay_id": self.id, **body})

    def poll(self):
        self.number += 1
        return self.post("polls", number=self.number, received=self.received)

    def take(self):
        (call,) = eventually(lambda: self.poll().raise_for_status().json()["calls"])
        self.received = self.number
        return call

    def answer(self, call, body=b"", *, number=0, **piece):
        piece |= {"call_id": call["id"], "number": number, "body": b64encode(body).decode()}
        return self.post("answers", pieces=[piece])


def body_of(call):
    return json.loads(b64decode(call["body"]))


def waiting_calls(service, run_id):
    with owner_connection(service) as database:
        query = "SELECT sealed_request FROM relay_calls WHERE run_id = %s"
        return [sealed for (sealed,) in database.execute(query, [run_id])]


def outwait(service, run_id):
    """Make it as if the relay had been silent for too long, with the service up throughout."""
    eventually(lambda: waiting_calls(service, run_id))
    with owner_connection(service) as database:
        database.execute(
            "UPDATE web_processes SET started_at = least(started_at, now() - %s)", [PATIENCE]
        )
        database.execute(
            "UPDATE relays SET seen_at = now() - %s WHERE run_id = %s", [PATIENCE, run_id]
        )
        database.execute(
            "SELECT pg_notify('relay_new_answer', id::text) FROM relay_calls WHERE run_id = %s",
            [run_id],
        )
