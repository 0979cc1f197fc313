"""Redis, which only wakes workers and shows who is alive. What is owed is in Postgres."""

import logging
from enum import StrEnum
from functools import cache
from typing import cast

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from tillproof.infra.settings import settings

WORK_TASK = "tillproof.work"
DRAFT_TASK = "tillproof.draft"
_QUEUE = "attempts"
_TIMEOUT_SECONDS = 2
_ALIVE_SECONDS = 15

log = logging.getLogger(__name__)


class Process(StrEnum):
    WORKER = "worker"
    SCHEDULER = "scheduler"


@cache
def celery() -> Celery:
    app = Celery("tillproof", broker=settings().redis_url.get_secret_value())
    app.conf.update(
        accept_content=["json"],
        task_default_queue=_QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_connect_timeout": _TIMEOUT_SECONDS,
            "socket_timeout": _TIMEOUT_SECONDS * 5,
            "max_retries": 0,
        },
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    return app


@cache
def _redis() -> Redis:
    return Redis.from_url(
        settings().redis_url.get_secret_value(),
        socket_connect_timeout=_TIMEOUT_SECONDS,
        socket_timeout=_TIMEOUT_SECONDS,
    )


def wake_workers(count: int) -> None:
    """See that `count` wake-ups are waiting. A lost one costs only the time to the next sweep."""
    if count <= 0:
        return
    try:
        for _ in range(count - _redis().llen(_QUEUE)):
            celery().send_task(WORK_TASK, ignore_result=True)
    except (RedisError, OperationalError) as error:
        log.warning("Could not wake workers: %s", error)


def wake_for_drafts() -> None:
    try:
        celery().send_task(DRAFT_TASK, ignore_result=True)
    except (RedisError, OperationalError) as error:
        log.warning("Could not wake workers: %s", error)


def report_alive(process: Process) -> None:
    try:
        _redis().set(f"tillproof:alive:{process}", 1, ex=_ALIVE_SECONDS)
    except RedisError as error:
        log.warning("Could not reach Redis: %s", error)


def missing_processes() -> list[str]:
    """What a run needs from this side and does not have."""
    try:
        seen = cast(list[object], _redis().mget([f"tillproof:alive:{name}" for name in Process]))
    except RedisError:
        return ["redis"]
    return [name for name, alive in zip(Process, seen, strict=True) if not alive]
