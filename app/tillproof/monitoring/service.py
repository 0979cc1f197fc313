"""The state of the whole service, read afresh for each scrape. No label names an organisation."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from redis import RedisError
from sqlalchemy import text
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from tillproof.core.grading.result import Verdict
from tillproof.infra.database import shared_session
from tillproof.infra.queue import Process, count_alive
from tillproof.monitoring.traffic import Traffic, totals
from tillproof.webhooks import delivery

_WORK = text("""
    SELECT coalesce(sum(runs), 0) AS runs, coalesce(sum(queued), 0) AS queued,
        coalesce(sum(running), 0) AS running, min(oldest) AS oldest,
        cross_tenant.claimable_attempts() AS claimable,
        (SELECT count(*) FROM live_web_processes) AS webs
    FROM cross_tenant.queue_by_organisation()
""")
_MAIL = text("SELECT count(*), min(created_at) FROM outgoing_mail")
_VERDICTS = text("SELECT verdict, runs FROM cross_tenant.recent_verdicts(:within)")


class _Scrape:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic

    def collect(self) -> Iterator[Metric]:
        """A server that is down leaves its metrics out, since zero would look like health."""
        reachable = {"postgres": 1, "redis": 1}
        try:
            yield from _from_postgres()
        except (OperationalError, PoolTimeout):
            reachable["postgres"] = 0
        try:
            self._traffic.publish()
            for process in Process:
                yield _gauge(f"{process}s", f"Live {process}s.", count_alive(process))
            yield from totals()
        except RedisError:
            reachable["redis"] = 0
        yield _gauges("reachable", "Whether this server answered.", "server", reachable)


def scrape(traffic: Traffic) -> bytes:
    """In Prometheus's text format."""
    return generate_latest(_Scrape(traffic))


def _from_postgres() -> Iterator[Metric]:
    with shared_session() as session:
        work = session.execute(_WORK).one()
        letters, oldest_letter = session.execute(_MAIL).one()
        found = session.execute(_VERDICTS, {"within": timedelta(hours=1)})
        verdicts = {it.value: 0 for it in Verdict} | dict(found.all())
    webhooks = delivery.backlog()
    attempts = {"queued": work.queued, "running": work.running}
    yield _gauge("oldest_waiting_attempt_seconds", "Its time in the queue.", _age(work.oldest))
    yield _gauges("attempts", "Attempts that are not over.", "status", attempts)
    yield _gauge("claimable_attempts", "Queued attempts that lack only a worker.", work.claimable)
    yield _gauge("open_runs", "Runs that are not over.", work.runs)
    yield _gauges("runs_last_hour", "Runs that ended in the last hour.", "verdict", verdicts)
    yield _gauge("web_processes", "Web processes that serve sandboxes.", work.webs)
    yield _gauge("overdue_webhooks", "Endpoints that wait for a scheduler.", webhooks.endpoints)
    yield _gauge("overdue_webhook_seconds", "The wait of the next in line.", _age(webhooks.since))
    yield _gauge("unsent_mail", "Letters that are yet to be sent.", letters)
    yield _gauge("oldest_unsent_mail_seconds", "The age of the oldest.", _age(oldest_letter))


def _age(moment: datetime | None) -> float:
    return max((datetime.now(UTC) - moment).total_seconds(), 0) if moment else 0


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"tillproof_{name}", meaning, value=float(value))


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"tillproof_{name}", meaning, labels=[label])
    for which, value in values.items():
        family.add_metric([which], float(value))
    return family
