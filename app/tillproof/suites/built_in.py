"""The built-in suites, by the names that people see."""

from collections.abc import Iterable

from tillproof.core.scenarios.catalogue import SUITES
from tillproof.suites.schemas import SuiteOut

OWN = "own"
# Kept free for built-in suites that are planned, so that no saved suite will be shadowed by one.
RESERVED_SLUGS = frozenset(
    {*SUITES, OWN, "plan_changes", "red_team", "stress_check", "stress_full"}
)
ABOUT = {
    "standard": "Every template. Start here.",
    "templates": "Refunds and cancellations, without the boundaries.",
    "refunds": "Limits, impostors, repeated requests, and a provider that misbehaves.",
    "cancellations": "The right plan, on the right day, and nothing more.",
    "boundaries": "Requests just inside and just outside the rulebook.",
    OWN: "Every approved scenario of your own.",
}


def name_of(slug: str) -> str:
    return "Own scenarios" if slug == OWN else slug.replace("_", " ").capitalize()


def own_suite(approved: Iterable[str]) -> SuiteOut:
    return SuiteOut(slug=OWN, name=name_of(OWN), built_in=True, scenarios=list(approved))


def suites() -> list[SuiteOut]:
    return [
        SuiteOut(slug=slug, name=name_of(slug), built_in=True, scenarios=list(scenarios))
        for slug, scenarios in SUITES.items()
    ]
