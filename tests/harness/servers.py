"""Servers that a test starts beside the service."""

import asyncio
import socket
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress

import httpx
import uvicorn

from tests.harness.forks import Fork
from tests.harness.service import eventually
from tillproof.cli.local import free_port


class _PromptServer(uvicorn.Server):
    """Stops when asked. Uvicorn takes up to 0.2 s over it, and the tests stop hundreds."""

    def __init__(self, config):
        super().__init__(config)
        self.asked_to_stop = Future()

    async def main_loop(self):
        await self.on_tick(0)
        await asyncio.wrap_future(self.asked_to_stop)

    async def shutdown(self, sockets=None):
        if self.server_state.tasks:
            await super().shutdown(sockets)
            return
        for server in self.servers:
            server.close()
        # A connection that has only just been accepted takes a few turns of the loop to show.
        await asyncio.sleep(0.002)
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await asyncio.sleep(0.002)


@contextmanager
def serving(app, **options):
    """Serve an ASGI app on loopback from a thread, and yield its base URL."""
    config = uvicorn.Config(
        app, log_level="critical", lifespan="off", ws="none", timeout_graceful_shutdown=1, **options
    )
    server = _PromptServer(config)
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            # The socket is listening already, so an early call waits for the server.
            yield url
        finally:
            server.asked_to_stop.set_result(None)
            thread.join()


@contextmanager
def unanswered_url():
    """A loopback address that refuses connections. Binding it keeps anyone else from taking it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@contextmanager
def web_process(stack, **settings):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    web = Fork(stack, f"web-{port}", "web", "--port", port, **{"PUBLIC_URL": url, **settings})
    try:
        wait_for(f"{url}/static/mark.svg", web)
        yield url
    finally:
        web.stop()


def wait_for(url, *forks):
    """Until `url` answers with a success. Fails with its log if one of `forks` exits first."""

    def answers():
        for fork in forks:
            fork.check()
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False, verify=False).is_success

    eventually(answers)
