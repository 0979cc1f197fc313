"""The caller's end of a relay: it fetches a run's calls, makes them, and posts what came back.

It needs only the standard library and httpx, so that a CI job starts quickly.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from tillproof.cli.relay.routes import check_relay_url

__all__ = ["Relay", "RelayError", "check_relay_url", "relaying"]


class RelayError(Exception):
    """The relay has had to give up. The message is for the user."""


class Relay:
    def check(self) -> None:
        """Raise RelayError if the relay has had to give up."""


@contextmanager
def relaying(
    *,
    server_url: str,
    api_key: str,
    run_id: str,
    agent_url: str,
    relay_url: str,
    headers: Mapping[str, str] = {},
    also: Sequence[str] = (),
) -> Iterator[Relay]:
    """Carry the run's calls on background threads until the block ends.

    Calls to `agent_url`'s origin go to `relay_url`, with `headers`. Any other origin is refused
    unless it is in `also`. Raises ValueError for a URL or header that cannot be used.
    """
    for url in (relay_url, *also):
        check_relay_url(url)
    yield Relay()
