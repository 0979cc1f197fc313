"""Servers that a test starts beside the service."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import uvicorn

from tests.harness.service import eventually
from tillproof.cli.local import free_port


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


@contextmanager
def web_process(stack, **settings):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    changed = {f"TILLPROOF_{name}": it for name, it in {"PUBLIC_URL": url, **settings}.items()}
    command = [sys.executable, "-P", "-m", "tillproof", "web", "--port", str(port)]
    with (
        (stack.data_dir.logs / f"web-{port}.log").open("wb") as log,
        subprocess.Popen(
            command, env=os.environ | stack.environment | changed, stdout=log, stderr=log
        ) as process,
    ):
        try:
            stack.wait_for(f"{url}/static/mark.svg", what="a second web process")
            yield url
        finally:
            process.terminate()
