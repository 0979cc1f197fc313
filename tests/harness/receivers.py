"""A server that takes webhooks, and an organisation's endpoint that points at it."""

import asyncio
import json
from dataclasses import dataclass

from standardwebhooks import Webhook
from starlette.requests import Request
from starlette.responses import Response

from tests.harness.service import eventually, owner_connection


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def json(self):
        return json.loads(self.body)

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Receiver:
    """An ASGI app that keeps each request. It gives `answer`, or hangs while that is None."""

    def __init__(self, answer):
        self.answer, self.requests = answer, []

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.requests.append(Received(scope["path"], dict(request.headers), await request.body()))
        while (answer := self.answer) is None:
            if await request.is_disconnected():
                return
            await asyncio.sleep(0.02)
        await answer(scope, receive, send)

    def wait_for(self, count=1):
        eventually(lambda: len(self.requests) >= count, seconds=30)
        return self.requests[count - 1]


class Endpoint(Receiver):
    """A receiver that is served and registered with the organisation."""

    PATH = "/hooks/made-up-token-0123456789"
    OK = Response("ok")

    def __init__(self, org, serve, answer=OK, **settings):
        super().__init__(answer)
        self.org, self.url = org, serve(self) + self.PATH
        made = org.api.post("/webhooks", json={"url": self.url, **settings})
        assert made.status_code == 201, made.text
        self.id, self.secret = made.json()["id"], made.json()["secret"]
        self.path = f"/webhooks/{self.id}"

    def state(self):
        return self.org.api.get(self.path).raise_for_status().json()

    def change(self, **changes):
        return self.org.api.patch(self.path, json=changes).raise_for_status().json()

    def post(self, action):
        return self.org.api.post(f"{self.path}/{action}")

    def send_test(self):
        return self.post("test").raise_for_status().json()["id"]

    def deliveries(self, **query):
        response = self.org.api.get(f"{self.path}/deliveries", params=query)
        return response.raise_for_status().json()["data"]

    def tried(self, delivery_id, times=1):
        """The delivery, once that many tries are in its log."""

        def logged():
            found = self.org.api.get(f"{self.path}/deliveries/{delivery_id}").json()
            return found if len(found["tries"]) >= times else None

        return eventually(logged, seconds=30)

    def skip_the_wait(self, service, *, failures=None):
        """Make what is pending due now, as if it had failed so many times."""
        with owner_connection(service) as database:
            database.execute(
                "UPDATE webhook_deliveries SET due_at = now(), failures = coalesce(%s, failures) "
                "WHERE webhook_id = %s AND status = 'pending'",
                [failures, self.id],
            )
