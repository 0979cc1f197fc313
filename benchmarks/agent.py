"""A scripted agent that takes a set time a turn and makes one sandbox call in each of three.

It shares the machine with the service, so it speaks HTTP by hand to spend next to no CPU.
"""

import asyncio
import sys
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

import uvloop
from pydantic_core import from_json

TURNS = 3

_REPLIES = (b"What is your email?", b"Shall I go ahead?", b"I have refunded it.")
_ANSWER = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
_payment_of: dict[str, str] = {}
_idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
"""Connections are kept alive, as the Stripe SDKs keep them."""


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """POST /SECONDS takes a turn that lasts that long, its sandbox call included."""
    with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
        while head := await reader.readuntil(b"\r\n\r\n"):
            reply, (method, path, _) = b"Ready.", head.split(b" ", 2)
            if method == b"POST":
                due = time.monotonic() + float(path[1:])
                reply = await _take(from_json(await reader.readexactly(content_length(head))))
                await asyncio.sleep(due - time.monotonic())
            answer = b'{"reply": "%b"}' % reply
            writer.write(_ANSWER % (len(answer), answer))


async def _take(turn: Any) -> bytes:
    number = len(turn["messages"]) // 2
    # inspect-ai has none.
    if "sandbox" in turn:
        await _act(number, turn["sandbox"], turn["customer"]["id"])
    return _REPLIES[number]


async def _act(number: int, sandbox: dict[str, str], customer: str) -> None:
    if number == 0:
        await _call(sandbox, f"GET /v1/customers/{customer}")
    elif number == 1:
        charges = from_json(await _call(sandbox, f"GET /v1/charges?customer={customer}"))
        _payment_of[customer] = charges["data"][0]["id"]
    else:
        await _call(sandbox, "POST /v1/refunds", f"charge={_payment_of.pop(customer)}")


async def _call(sandbox: dict[str, str], call: str, form: str = "") -> bytes:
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
    return body


def content_length(head: bytes) -> int:
    return int(head.lower().partition(b"content-length: ")[2].split(b"\r\n")[0])


async def _listen(port: int) -> None:
    server = await asyncio.start_server(_serve, "127.0.0.1", port, backlog=1024)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_listen(int(sys.argv[1])))
