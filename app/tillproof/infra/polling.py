"""Asking whether a socket is ready."""

from select import poll


def is_ready(descriptor: int, events: int, *, within_seconds: float = 0) -> bool:
    """Also True once it has failed. Not `select`, which refuses descriptors above 1023."""
    poller = poll()
    poller.register(descriptor, events)
    return bool(poller.poll(within_seconds * 1000))
