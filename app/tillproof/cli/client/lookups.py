"""Checks the names that a user gave, before a run is spent on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from tillproof.cli.client.config import hint
from tillproof.cli.client.exits import UsageError
from tillproof.cli.client.gate import Waiver
from tillproof.cli.client.results import Json
from tillproof.cli.client.server import Server


@dataclass(frozen=True)
class Agent:
    id: str
    name: str
    url: str

    @classmethod
    def listed(cls, page: Json) -> list[Self]:
        return [cls(it["id"], it["name"], it["url"]) for it in page["data"]]


def find_agent(server: Server, name: str) -> Agent:
    if found := server.get("/agents", Agent.listed, name=name):
        return found[0]
    names = [agent.name for agent in server.get("/agents", Agent.listed, limit=200)]
    others = f" It has {', '.join(map(repr, names[:10]))}." if names else " Add one first."
    raise UsageError(f"This organisation has no agent named {name!r}.{hint(name, names) or others}")


def check_waivers(server: Server, waivers: Sequence[Waiver]) -> None:
    """Against every scenario there is, so that a narrow run can share the file with a wide one."""
    if waivers:
        known = server.get("/templates", lambda page: [it["slug"] for it in page["data"]])
        if any(waiver.scenario not in known for waiver in waivers):
            known += [it["slug"] for it in server.every("/scenarios", limit=200)]
        for slug in (waiver.scenario for waiver in waivers):
            if slug not in known:
                raise UsageError(
                    f"A waiver names {slug!r}, which is no scenario.{hint(slug, known)}"
                )


def check_in_suite(server: Server, suite: str, scenarios: Sequence[str]) -> None:
    suites = server.get(
        "/suites", lambda page: {it["slug"]: it["scenarios"] for it in page["data"]}
    )
    if suite not in suites:
        raise UsageError(f"There is no suite {suite!r}.{hint(suite, suites)}")
    for slug in scenarios:
        if slug not in suites[suite]:
            advice = hint(slug, suites[suite])
            raise UsageError(f"The suite {suite!r} has no scenario {slug!r}.{advice}")


def checked_id(text: str, kind: str) -> str:
    try:
        return str(UUID(text.strip()))
    except ValueError:
        raise UsageError(f"{text!r} is not the id of a {kind}.") from None


def run_id(text: str) -> str:
    """From an id, or the address of the run's page."""
    return checked_id(text.partition("?")[0].rstrip("/").rpartition("/runs/")[2], "run")
