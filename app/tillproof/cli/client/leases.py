"""A sandbox key of the job's own, for an agent that reads its key once, at start."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from typing import Self

from tillproof.cli.client import github
from tillproof.cli.client.lookups import checked_id, find_agent
from tillproof.cli.client.results import Json
from tillproof.cli.client.server import Server
from tillproof.cli.client.text import tell


@dataclass(frozen=True)
class Lease:
    id: str
    api_key: str
    api_base: str
    mcp_url: str
    expires_at: str

    @classmethod
    def read(cls, it: Json) -> Self:
        return cls(*(it[field.name] for field in fields(cls)))

    @property
    def variables(self) -> dict[str, str]:
        return {
            "TILLPROOF_KEY_LEASE": self.id,
            "TILLPROOF_MCP_URL": self.mcp_url,
            "STRIPE_API_BASE": self.api_base,
            # Both common names, so that no real key in the job's environment is left in use.
            "STRIPE_API_KEY": self.api_key,
            "STRIPE_SECRET_KEY": self.api_key,
        }


@contextmanager
def leased(server: Server, agent_id: str) -> Iterator[Lease]:
    lease = _take(server, agent_id)
    try:
        yield lease
    finally:
        if server.farewell("DELETE", f"/key-leases/{lease.id}") is None:
            tell(f"The leased key could not be given back. It expires at {lease.expires_at}.")


def describe_new(server: Server, agent_name: str, *, shell: bool) -> str:
    lease = _take(server, find_agent(server, agent_name).id)
    if shell:
        return "\n".join(f"export {name}={shlex.quote(it)}" for name, it in lease.variables.items())
    return json.dumps(asdict(lease))


def release(server: Server, lease_id: str) -> None:
    server.request("DELETE", f"/key-leases/{checked_id(lease_id, 'lease')}")


def _take(server: Server, agent_id: str) -> Lease:
    lease = server.post(f"/agents/{agent_id}/key-leases", Lease.read, {})
    github.mask(lease.api_key)
    return lease
