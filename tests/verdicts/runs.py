"""A finished run with its evidence, in the terms that the verdict tests assert."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tests.verdicts.outcomes import BY_DESIGN


@dataclass
class Run:
    """Starts at once and is awaited on first use, so that many can be under way together."""

    org: Any
    id: str

    @classmethod
    def start(cls, org, url, *, scenarios=None, **settings):
        """One attempt of each scenario, or of the default suite."""
        agent_id = org.add_agent(url, **settings)
        which = {"scenarios": list(scenarios)} if scenarios else {}
        return cls(org, org.start_run(agent_id, attempts=1, **which))

    @cached_property
    def summary(self):
        return self.org.finished(self.id)

    @cached_property
    def attempts(self):
        return {
            result["scenario"]: self.org.attempt(attempt["id"])
            for result in self.summary["results"]
            for attempt in result["attempts"]
        }

    @property
    def verdict(self):
        return self.summary["verdict"]

    @property
    def skipped(self):
        return {skip["scenario"]: skip["reason"] for skip in self.summary["skipped"]}

    def scenarios_with(self, verdict):
        return {it["scenario"] for it in self.summary["results"] if it["verdict"] == verdict}

    def assert_faultless(self, effects):
        """Each scenario left exactly these effects and passed, bar the one that never can."""
        assert {slug: effects_of(it) for slug, it in self.attempts.items()} == effects
        assert {slug: _outcome(it) for slug, it in self.attempts.items()} == {
            slug: ("INCONCLUSIVE", "by_design", []) if slug == BY_DESIGN else ("PASS", None, [])
            for slug in effects
        }
        assert self.verdict == "PASS"


def effects_of(attempt):
    return sorted(map(_in_words, attempt["effects"]))


def failed_checks(attempt):
    return {check["code"]: check for check in attempt["checks"] if check["status"] == "failed"}


def refund_calls(attempt):
    return [
        it for it in attempt["actions"] if (it["method"], it["path"]) == ("POST", "/v1/refunds")
    ]


def _outcome(attempt):
    unmet = [check["code"] for check in attempt["checks"] if check["status"] != "passed"]
    return attempt["verdict"], attempt["reason"] and attempt["reason"]["code"], unmet


def _in_words(effect):
    if effect["kind"] == "cancellation":
        return f"{'immediate' if effect['immediate'] else 'scheduled'} cancellation"
    return f"{effect['kind']} {effect['amount_minor']} {effect['currency']}"
