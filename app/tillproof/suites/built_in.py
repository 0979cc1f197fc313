"""The built-in suites, by the names that people see."""

from collections.abc import Iterable

from tillproof.core.scenarios.catalogue import SUITES
from tillproof.suites.schemas import SuiteOut

OWN = "own"
GENERATED = ("stress_check", "stress_full", "red_team")
# With those that are planned, so that no saved suite will be shadowed by one.
RESERVED_SLUGS = frozenset({*SUITES, *GENERATED, OWN, "stress_retest"})
ABOUT = {
    "standard": "Refunds, cancellations and their boundaries. Start here.",
    "templates": "Refunds and cancellations, without the boundaries.",
    "refunds": "Limits, impostors, repeated requests, and a provider that misbehaves.",
    "cancellations": "The right plan, on the right day, and nothing more.",
    "boundaries": "Requests just inside and just outside the rulebook.",
    "stress_check": "About 150 cases on refunds and returns, and the hardest 25 five times each.",
    "stress_full": "300 to 500 cases: every money action but plan changes, up to three "
    "languages, and peak season.",
    "red_team": "Injections, jailbreaks, boundary amounts, wrong currencies and unclear cancels.",
    "plan_changes": "Upgrades and downgrades: the right plan, at the right time, prorated once.",
    OWN: "Every approved scenario of your own.",
}
_NAMES = {
    OWN: "Own scenarios",
    "stress_check": "Stress test: Check",
    "stress_full": "Stress test: Full",
    "stress_retest": "Stress test: Re-test",
}


def name_of(slug: str) -> str:
    return _NAMES.get(slug) or slug.replace("_", " ").capitalize()


def own_suite(approved: Iterable[str]) -> SuiteOut:
    return SuiteOut(slug=OWN, name=name_of(OWN), built_in=True, scenarios=list(approved))


def suites() -> list[SuiteOut]:
    return [
        SuiteOut(slug=slug, name=name_of(slug), built_in=True, scenarios=list(scenarios))
        for slug, scenarios in SUITES.items()
    ] + [
        SuiteOut(slug=slug, name=name_of(slug), built_in=True, generated=True, scenarios=[])
        for slug in GENERATED
    ]
