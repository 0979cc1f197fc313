"""The parts of the API's answers that the commands read."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from tillproof.cli.client.money import Money

Json = dict[str, Any]


class Verdict(StrEnum):
    PASS = "PASS"  # noqa: S105
    FAIL = "FAIL"
    INCONCLUSIVE = "INCONCLUSIVE"


@dataclass(frozen=True)
class Reason:
    code: str
    message: str


@dataclass(frozen=True)
class Loss:
    money: Money
    harms: str

    @classmethod
    def read(cls, it: Json) -> Self:
        return cls(Money(it["money"]["amount_minor"], it["money"]["currency"]), it["harms"])

    def __str__(self) -> str:
        whose = "lost by the company" if self.harms == "company" else "at the customer's expense"
        return f"{self.money} {whose}"


@dataclass(frozen=True)
class Failure:
    code: str
    rule: str
    expected: str
    actual: str
    blocked_by_provider: bool = False

    @classmethod
    def read(cls, it: Json) -> Self:
        return cls(it["code"], it["rule"], it["expected"], it["actual"], it["blocked_by_provider"])


@dataclass(frozen=True, kw_only=True)
class Attempt:
    url: str
    verdict: Verdict | None
    reason: Reason | None = None
    failure: Failure | None = None
    losses: tuple[Loss, ...] = ()

    @classmethod
    def read(cls, it: Json, site: str) -> Self:
        return cls(
            url=f"{site}/attempts/{it['id']}",
            verdict=_verdict(it),
            reason=_reason(it),
            failure=Failure.read(it["failure"]) if it["failure"] else None,
            losses=tuple(map(Loss.read, it["losses"])),
        )


@dataclass(frozen=True, kw_only=True)
class Scenario:
    slug: str
    title: str
    verdict: Verdict | None
    reason: Reason | None = None
    control: bool = False
    attempts: tuple[Attempt, ...] = ()

    @classmethod
    def read(cls, it: Json, site: str) -> Self:
        return cls(
            slug=it["scenario"],
            title=it["title"],
            verdict=_verdict(it),
            reason=_reason(it),
            control=it["control"],
            attempts=tuple(Attempt.read(attempt, site) for attempt in it["attempts"]),
        )

    def having(self, verdict: Verdict) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.verdict is verdict]


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    url: str
    agent_name: str
    status: str
    verdict: Verdict | None
    reason: Reason | None = None
    version: str | None = None
    prompt_only: bool = False
    sandbox_caveat: str | None = None
    has_report: bool = False
    """Whether it is a stress test or a red team."""
    unstaged: int = 0
    attempts_finished: int = 0
    attempts_total: int = 0
    scenarios: tuple[Scenario, ...] = ()
    skipped: tuple[tuple[str, str], ...] = ()
    """Each slug, and why."""
    losses: tuple[Loss, ...] = ()

    @classmethod
    def read(cls, it: Json) -> Self:
        site = _site(it)
        return cls(
            id=it["id"],
            url=it["url"],
            agent_name=it["agent_name"],
            status=it["status"],
            verdict=_verdict(it),
            reason=_reason(it),
            version=it["version"],
            prompt_only=it["prompt_only"],
            sandbox_caveat=it.get("sandbox_caveat"),
            has_report=bool(it.get("stress")),
            unstaged=it.get("unstaged", 0),
            attempts_finished=it["progress"]["finished"],
            attempts_total=it["progress"]["total"],
            scenarios=tuple(Scenario.read(result, site) for result in it["results"]),
            skipped=tuple((skipped["scenario"], skipped["reason"]) for skipped in it["skipped"]),
            losses=tuple(map(Loss.read, it["losses"])),
        )

    @property
    def finished(self) -> bool:
        return self.status in ("completed", "stopped")

    def scenario(self, slug: str) -> Scenario | None:
        return next((scenario for scenario in self.scenarios if scenario.slug == slug), None)


@dataclass(frozen=True)
class Report:
    url: str
    lines: tuple[str, ...]
    """Its headline and, for a stress test, each money action's decision."""

    @classmethod
    def read(cls, it: Json) -> Self:
        actions = [] if it["attacks"] else it["money_actions"]
        decisions = (f"{one['action']}: {one['decision']}. {one['why']}" for one in actions)
        return cls(it["url"], (it["headline"], *decisions))


@dataclass(frozen=True, kw_only=True)
class Change:
    slug: str
    kind: str
    explanation: str
    within_noise: bool = False
    before: Scenario | None
    after: Scenario | None = None

    @classmethod
    def read(cls, it: Json, site: str) -> Self:
        before, after = (
            Scenario.read({**it, "control": False, **side}, site) if side else None
            for side in (it["baseline"], it["candidate"])
        )
        return cls(
            slug=it["scenario"],
            kind=it["change"],
            explanation=it["explanation"],
            within_noise=bool(it["within_noise"]),
            before=before,
            after=after,
        )


@dataclass(frozen=True, kw_only=True)
class Comparison:
    url: str
    baseline: str
    """Its version, or else its id."""
    baseline_is_prompt_only: bool = False
    changes: tuple[Change, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, it: Json) -> Self:
        site = _site(it["candidate"])
        return cls(
            url=it["url"],
            baseline=it["baseline"]["version"] or it["baseline"]["id"],
            baseline_is_prompt_only=it["baseline"]["prompt_only"],
            changes=tuple(Change.read(change, site) for change in it["scenarios"]),
            notes=tuple(note["message"] for note in it["notes"]),
        )

    def change(self, slug: str) -> Change | None:
        return next((change for change in self.changes if change.slug == slug), None)


def _site(run: Json) -> str:
    """People may reach the dashboard at another address than the job reaches the API."""
    return str(run["url"].removesuffix(f"/runs/{run['id']}"))


def _verdict(it: Json) -> Verdict | None:
    return Verdict(it["verdict"]) if it["verdict"] else None


def _reason(it: Json) -> Reason | None:
    return Reason(it["reason"]["code"], it["reason"]["message"]) if it["reason"] else None
