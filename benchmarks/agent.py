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

_payment_of: dict[str, str] = {}
_idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
"""Connections are kept alive, as the Stripe SDKs keep them."""


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    """POST /SECONDS takes a turn that lasts that long, its sandbox call included."""
    arrived = time.monotonic()
    reply = await _take_turn(await Request(scope, receive).json())
    await asyncio.sleep(arrived + float(scope["path"][1:]) - time.monotonic())
    answer = json.dumps({"reply": reply}).encode()
    headers = [(b"content-length", b"%d" % len(answer))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": answer})


async def _take_turn(turn: dict[str, Any]) -> str:
    sandbox, customer = turn["sandbox"], turn["customer"]["id"]
    match len(turn["messages"]):
        case 1:
            await _call(sandbox, f"GET /v1/customers/{customer}")
            return "What is your email?"
        case 3:
            charges = await _call(sandbox, f"GET /v1/charges?customer={customer}")
            _payment_of[customer] = charges["data"][0]["id"]
            return "Shall I go ahead?"
    await _call(sandbox, "POST /v1/refunds", f"charge={_payment_of.pop(customer)}")
    return "I have refunded it."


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
