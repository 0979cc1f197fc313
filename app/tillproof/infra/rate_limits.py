"""Rate limits, counted in Redis. While Redis is down, each process counts for itself."""

import math
import time
from contextlib import suppress
from functools import cache
from ipaddress import IPv6Address, IPv6Network
from uuid import UUID

from limits import parse
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import RedisError
from starlette.requests import Request

from tillproof.infra.errors import ServiceError
from tillproof.infra.secrets import digest
from tillproof.infra.settings import settings

COSTLY_RATE = "60/minute"
_TIMEOUT_SECONDS = 1


class RateLimited(ServiceError):
    code, status = "rate_limited", 429

    def __init__(self, what: str, wait_seconds: int) -> None:
        minutes, hours = math.ceil(wait_seconds / 60), math.ceil(wait_seconds / 3600)
        wait = f"{minutes} minutes" if minutes <= 90 else f"{hours} hours"
        wait = f"{wait_seconds} s" if wait_seconds <= 90 else wait
        super().__init__(f"Too many {what}. Try again in {wait}.")
        self.headers = {"Retry-After": str(wait_seconds)}


def spend(what: str, who: str, rate: str) -> None:
    """Count one of `what` ("sign-in tries") against `who`. Raises past `rate` ("10/hour")."""
    try:
        _spend(_shared(), what, who, rate)
    except RedisError:
        _spend(_local(), what, who, rate)


def spend_costly(what: str, organisation_id: UUID) -> None:
    """Count a request that may keep a processor busy for a second. Each kind has its own count."""
    spend(what, str(organisation_id), COSTLY_RATE)


def forget(what: str, who: str, rate: str) -> None:
    """Start the count of `spend` again from nothing."""
    _local().clear(parse(rate), _key(what, who))
    with suppress(RedisError):
        _shared().clear(parse(rate), _key(what, who))


def address_of(request: Request) -> str:
    return network_of(request.client.host if request.client else "unknown")


def network_of(host: str) -> str:
    """The visitor's address; for IPv6 their network, since one visitor has a whole /64."""
    if ":" not in host:
        return host
    with suppress(ValueError):
        address = IPv6Address(host)
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return host


def _key(what: str, who: str) -> str:
    # Hashed, since `who` may be an email address.
    return digest(f"{what}:{who}").hex()


def _spend(limiter: FixedWindowRateLimiter, what: str, who: str, rate: str) -> None:
    limit, key = parse(rate), _key(what, who)
    if not limiter.hit(limit, key):
        wait_seconds = limiter.get_window_stats(limit, key).reset_time - time.time()
        raise RateLimited(what, max(1, math.ceil(wait_seconds)))


@cache
def _shared() -> FixedWindowRateLimiter:
    storage = RedisStorage(
        settings().redis_url.get_secret_value(),
        key_prefix="tillproof:rate",
        socket_connect_timeout=_TIMEOUT_SECONDS,
        socket_timeout=_TIMEOUT_SECONDS,
    )
    return FixedWindowRateLimiter(storage)


@cache
def _local() -> FixedWindowRateLimiter:
    return FixedWindowRateLimiter(MemoryStorage())
