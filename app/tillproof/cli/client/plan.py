"""What `tillproof run` is to do, once the flags have had their say over the file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tillproof.cli.client import version as versions
from tillproof.cli.client.config import Config
from tillproof.cli.client.exits import UsageError
from tillproof.cli.client.lookups import checked_id
from tillproof.cli.client.text import tell
from tillproof.cli.relay import check_relay_url

_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+):\s*([ -~]*?)\s*", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Plan:
    config: Config
    version: str | None
    relay_headers: dict[str, str]
    key_lease_id: str | None


def overridden(config: Config, **flags: Any) -> Config:
    """A flag that was not given is None."""
    given: dict[str, Any] = {
        name: tuple(it) if isinstance(it, list) else it
        for name, it in flags.items()
        if it is not None
    }
    if given.keys() & {"suite", "scenarios"}:
        config = replace(config, suite=None, scenarios=())
    return replace(config, **given)


def make(
    config: Config, *, version: str | None, headers: Sequence[str], key_lease: str | None
) -> Plan:
    if not config.agent.strip():
        raise UsageError("Name the agent with --agent, or run `tillproof init` to write it down.")
    if not config.relay and (config.start or config.relay_also or headers):
        raise UsageError("--start, --relay-also and --relay-header need --relay URL.")
    if config.lease_key and not (config.start or key_lease):
        raise UsageError(
            "--lease-key needs --start, to hand the key to the agent. To start the agent "
            "yourself, use `tillproof lease`."
        )
    for url in (config.relay, *config.relay_also) if config.relay else ():
        try:
            check_relay_url(url)
        except ValueError as error:
            raise UsageError(f"--relay{'' if url == config.relay else '-also'}: {error}") from None
    return Plan(
        config=config,
        version=version or _default_version(),
        relay_headers=dict(map(_header, headers)),
        key_lease_id=checked_id(key_lease, "lease") if key_lease else None,
    )


def _default_version() -> str | None:
    version = versions.from_git()
    if version and version.endswith(versions.DIRTY):
        tell(f"Tracked files differ from the commit, so the version is {version}.")
    return version


def _header(typed: str) -> tuple[str, str]:
    if not (found := _HEADER.fullmatch(typed)):
        # Never quoted back: it is probably a credential.
        raise UsageError("Write each --relay-header as 'Name: value', in one line of ASCII.")
    return found[1], found[2]
