"""The latency of a twin call, beside that of an empty route on the same server."""

import socket
import statistics
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime
from random import Random
from uuid import UUID, uuid4

from fastapi import Response
from fastapi.routing import APIRoute

from benchmarks import table
from benchmarks.agent import content_length
from benchmarks.customer import SCENARIO, new_customer
from benchmarks.service import Service
from tillproof.cli.loading import loading
from tillproof.cli.local import free_port
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.infra.logs import configure_logging
from tillproof.sandboxes.twin import TwinSandbox

_EMPTY = "empty route"
_SANDBOXES, _WARM_UP = 330, 30


def measure(service: Service) -> None:
    table.heading(f"One call at a time, median of {_SANDBOXES - _WARM_UP}")
    port = free_port()
    web = service.start("twin_calls", port)
    service.stack.wait_for(f"http://127.0.0.1:{port}/healthz", what="a second web process")
    with new_customer(service) as customer:
        medians_ms = _time_calls(customer.credentials.org_id, port)
    service.stop(web)
    for kind, median_ms in medians_ms.items():
        ratio = table.times(median_ms / medians_ms[_EMPTY], at_most=10)
        table.row(kind, f"{median_ms:.2f} ms", "" if kind == _EMPTY else ratio)


def _time_calls(organisation_id: UUID, port: int) -> dict[str, float]:
    """Median milliseconds by kind of call. Each round of calls has a fresh sandbox."""
    samples: defaultdict[str, list[float]] = defaultdict(list)
    template, now = templates()[SCENARIO], datetime.now(UTC)
    scenarios = [stage(template, Rulebook(), now=now, rng=Random(n)) for n in range(_SANDBOXES)]  # noqa: S311
    keys = [TwinSandbox(organisation_id, uuid4()).seed(it).api_key for it in scenarios]
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        for scenario, key in zip(scenarios, keys, strict=True):
            customer, payment = scenario.customer.id, scenario.key.required[0].target
            for kind, call, form in (
                (_EMPTY, "GET /empty", ""),
                ("retrieve a customer", f"GET /v1/customers/{customer}", ""),
                ("list charges", f"GET /v1/charges?customer={customer}", ""),
                ("create a refund", "POST /v1/refunds", f"payment_intent={payment}"),
            ):
                request = (
                    f"{call} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {key}\r\n"
                    f"Idempotency-Key: {uuid4()}\r\nContent-Length: {len(form)}\r\n\r\n{form}"
                )
                samples[kind].append(_round_trip_ms(connection, request.encode()))
    return {kind: statistics.median(times[_WARM_UP:]) for kind, times in samples.items()}


def _round_trip_ms(connection: socket.socket, request: bytes) -> float:
    # A bare socket: an HTTP library would add more to each figure than the empty route costs.
    started = time.perf_counter()
    connection.sendall(request)
    head, _, body = connection.recv(65536).partition(b"\r\n\r\n")
    length = content_length(head)
    while len(body) < length:
        body += connection.recv(65536)
    elapsed_ms = (time.perf_counter() - started) * 1000
    if not head.startswith(b"HTTP/1.1 200"):
        raise SystemExit(f"A call failed: {body!r}")
    return elapsed_ms


async def _empty() -> Response:
    return Response()


if __name__ == "__main__":
    configure_logging()
    with loading():
        from tillproof.web.server import WebServer

    # The real web process, with one more route. It goes first, since looking through the others
    # would slow the baseline down and flatter the ratio.
    server = WebServer(host="127.0.0.1", port=int(sys.argv[1]))
    server.api.router.routes.insert(0, APIRoute("/empty", _empty))
    server.run()
