"""An in-memory sandbox behind a loopback HTTP server. It takes any key."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.twin.sandbox import request


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def _serve(self):
        path, _, query = self.path.partition("?")
        sent = request(
            f"{self.command} {unquote(path)}",
            key=self.headers["Idempotency-Key"],
            query=query.encode(),
            body=self.rfile.read(int(self.headers["Content-Length"] or 0)),
            content_type=self.headers["Content-Type"] or "",
            stripe_version=self.headers["Stripe-Version"],
        )
        sandbox = self.server.sandbox
        response = sandbox.finish(sent).response
        if sandbox.hangs_up_on == f"{sent.method} {sent.path}":
            sandbox.hangs_up_on = None
            return
        self.send_response(response.status)
        for name, value in {**response.headers, "Content-Length": len(response.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body[:10] if response.cut else response.body)

    do_GET = do_POST = do_DELETE = _serve  # noqa: N815 - the names that http.server calls

    def log_message(self, *_):
        """Keep the access log out of the test output."""


@contextmanager
def serving_twin():
    """Yields the server. Give it a `sandbox`, and call its `url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
