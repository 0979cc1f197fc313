"""Servers that stand in for a customer's agent."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from tests.harness.service import eventually


@contextmanager
def serving(app):
    """Serve an ASGI app on loopback from a thread, and yield its base URL."""
    config = uvicorn.Config(
        app, log_level="critical", lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            # The socket is listening already, so an early call waits for the server.
            yield url
        finally:
            eventually(lambda: server.started, seconds=10)
            server.should_exit = True
            thread.join()


@contextmanager
def unanswered_url():
    """A loopback address that refuses connections. Binding it keeps anyone else from taking it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
