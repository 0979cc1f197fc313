"""A scripted agent that takes a set time a turn and makes one sandbox call in each of three.

It shares the machine with the service, so it speaks HTTP by hand to spend next to no CPU.
"""

import asyncio
import json
import sys
import time
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

TURNS = 3

_REPLIES = ("What is your email?", "Shall I go ahead?", "I have refunded it.")
_payment_of: dict[str, str] = {}
_idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
"""Connections are kept alive, as the Stripe SDKs keep them."""


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    """POST /SECONDS takes a turn that lasts that long, its sandbox call included."""
    arrived, reply = time.monotonic(), "Ready."
    if scope["method"] == "POST":
        turn = await Request(scope, receive).json()
        number = len(turn["messages"]) // 2
        # inspect-ai has none.
        if "sandbox" in turn:
            await _act(number, turn["sandbox"], turn["customer"]["id"])
        await asyncio.sleep(arrived + float(scope["path"][1:]) - time.monotonic())
        reply = _REPLIES[number]
    answer = json.dumps({"reply": reply}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(answer))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": answer})


async def _act(number: int, sandbox: dict[str, str], customer: str) -> None:
    if number == 0:
        await _call(sandbox, f"GET /v1/customers/{customer}")
    elif number == 1:
        charges = await _call(sandbox, f"GET /v1/charges?customer={customer}")
        _payment_of[customer] = charges["data"][0]["id"]
    else:
        await _call(sandbox, "POST /v1/refunds", f"charge={_payment_of.pop(customer)}")


async def _call(sandbox: dict[str, str], call: str, form: str = "") -> Any:
    base = urlsplit(sandbox["api_base"])
    reader, writer = (
        _idle.pop() if _idle else await asyncio.open_connection(base.hostname, base.port)
    )
    writer.write(
        f"{call} HTTP/1.1\r\nHost: {base.netloc}\r\nAuthorization: Bearer {sandbox['api_key']}\r\n"
        f"Content-Length: {len(form)}\r\n\r\n{form}".encode()
    )
    body = await reader.readexactly(content_length(await reader.readuntil(b"\r\n\r\n")))
    _idle.append((reader, writer))
    return json.loads(body)


def content_length(head: bytes) -> int:
    return int(head.partition(b"content-length: ")[2].split(b"\r\n")[0])


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", lifespan="off", backlog=1024)
