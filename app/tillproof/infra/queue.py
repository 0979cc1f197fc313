"""Redis, which only wakes workers and shows who is alive. What is owed is in Postgres."""

import logging
import os
import socket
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
            # A lost wake-up is sent again by the sweeper, so Redis need keep no copy of each.
            "ack_emulation": False,
        },
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    return app


@cache
def redis_client() -> Redis:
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
        for _ in range(count - redis_client().llen(_QUEUE)):
            celery().send_task(WORK_TASK, ignore_result=True)
    except (RedisError, OperationalError) as error:
        log.warning("Could not wake workers: %s", error)


def wake_for_drafts() -> None:
    try:
        celery().send_task(DRAFT_TASK, ignore_result=True)
    except (RedisError, OperationalError) as error:
        log.warning("Could not wake workers: %s", error)


def report_alive(process: Process) -> None:
    """Say so for its kind and for this very process, whose health check reads the file."""
    key = f"tillproof:alive:{process}"
    try:
        for name in (f"{key}:{socket.gethostname()}:{os.getpid()}", key):
            redis_client().set(name, 1, ex=_ALIVE_SECONDS)
    except RedisError as error:
        log.warning("Could not reach Redis: %s", error)
    else:
        if path := settings().heartbeat_file:
            path.touch()


def count_alive(process: Process) -> int:
    """Raises RedisError."""
    return len(set(redis_client().scan_iter(f"tillproof:alive:{process}:*", count=1000)))


def missing_processes() -> list[str]:
    """What a run needs from this side and does not have."""
    try:
        seen = cast(
            list[object], redis_client().mget([f"tillproof:alive:{name}" for name in Process])
        )
    except RedisError:
        return ["redis"]
    return [name for name, alive in zip(Process, seen, strict=True) if not alive]
