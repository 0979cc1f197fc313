"""Answers that never end, as ASGI apps. Each lets go when its caller does."""

import asyncio

from starlette.responses import StreamingResponse


async def hangs(scope, receive, send):
    while (await receive())["type"] != "http.disconnect":
        pass


async def trickles(scope, receive, send):
    async def drops():
        while True:
            yield b" "
            await asyncio.sleep(0.2)

    await StreamingResponse(drops(), media_type="application/json")(scope, receive, send)
