"""The caller's end of a relay: it fetches a run's calls, makes them, and posts what came back.

It needs only the standard library and httpx, so that a CI job starts quickly.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from tillproof.cli.relay.carrier import Relay
from tillproof.cli.relay.routes import Routes, check_relay_url
from tillproof.cli.relay.server import RelayError, Server

__all__ = ["Relay", "RelayError", "check_relay_url", "relaying"]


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
    A run that is still open when the block ends is soon INCONCLUSIVE, so stop it before that.
    """
    routes = Routes(agent_url=agent_url, relay_url=relay_url, headers=headers, also=also)
    relay = Relay(Server(url=server_url, api_key=api_key, run_id=run_id), routes)
    try:
        relay.start()
        yield relay
    finally:
        relay.leave()
