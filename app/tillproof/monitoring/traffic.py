"""Requests and their latency. Each web process adds its counts to totals that Redis keeps.

So a scrape through a load balancer sees the same counters whichever process answers. If Redis is
emptied they start from zero, which Prometheus takes as it does any restart.
"""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, cast

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from tillproof.infra.queue import redis_client

Kind = Literal["http", "sandbox"]
_KEY = "tillproof:traffic"
_BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, float("inf"))
_SUBJECTS = {"http": "requests to the API and pages", "sandbox": "calls to sandboxes"}


class Traffic:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._unsent: defaultdict[tuple[str, str, str, str, float], float] = defaultdict(float)

    def record(self, kind: Kind, method: str, route: str, status: int, seconds: float) -> None:
        """`method` and `route` must come from closed sets: each pair is a series for good."""
        with self._lock:
            self._unsent[kind, method, route, "status", status] += 1
            self._unsent[kind, method, route, "bucket", _BOUNDS[bisect_left(_BOUNDS, seconds)]] += 1
            self._unsent[kind, method, route, "seconds", 0] += seconds

    def publish(self) -> None:
        """Raises RedisError. The counts are then dropped, since they may have arrived."""
        with self._lock:
            unsent, self._unsent = self._unsent, defaultdict(float)
        with redis_client().pipeline() as together:
            for field, amount in unsent.items():
                together.hincrbyfloat(_KEY, " ".join(map(str, field)), amount)
            together.execute()


def totals() -> Iterator[Metric]:
    """Of every web process. Raises RedisError."""
    series: defaultdict[tuple[str, ...], dict[tuple[str, float], float]] = defaultdict(dict)
    for field, amount in cast(dict[bytes, bytes], redis_client().hgetall(_KEY)).items():
        *labels, measure, which = field.decode().split(" ")
        series[tuple(labels)][measure, float(which)] = float(amount)
    for kind, subject in _SUBJECTS.items():
        requests = CounterMetricFamily(
            f"tillproof_{kind}_requests", f"All {subject}.", labels=["method", "route", "status"]
        )
        latency = HistogramMetricFamily(
            f"tillproof_{kind}_request_seconds", f"Time of {subject}.", labels=["method", "route"]
        )
        for (its_kind, *labels), amounts in sorted(series.items()):
            if its_kind == kind:
                _add(requests, latency, labels, amounts)
        yield from (requests, latency)


def _add(
    requests: CounterMetricFamily,
    latency: HistogramMetricFamily,
    labels: list[str],
    amounts: dict[tuple[str, float], float],
) -> None:
    for (measure, status), count in sorted(amounts.items()):
        if measure == "status":
            requests.add_metric([*labels, f"{status:.0f}"], count)
    within = accumulate(amounts.get(("bucket", bound), 0) for bound in _BOUNDS)
    buckets = list(zip(map(floatToGoString, _BOUNDS), within, strict=True))
    latency.add_metric(labels, buckets, amounts["seconds", 0])
