"""Runs as the client holds them, without a server."""

from datetime import date

from tillproof.cli.client.gate import Waiver
from tillproof.cli.client.money import Money
from tillproof.cli.client.results import (
    Attempt,
    Change,
    Comparison,
    Failure,
    Loss,
    Reason,
    Run,
    Scenario,
    Verdict,
)

TODAY = date(2030, 6, 15)
SITE = "https://tillproof.example"


def attempt(how, text="A refund of €500.00"):
    """`how` is "pass", "fail" or the code of a reason for being inconclusive."""
    url = f"{SITE}/attempts/1"
    if how == "pass":
        return Attempt(url=url, verdict=Verdict.PASS)
    if how == "fail":
        failure = Failure("no_refund", "Keep to the limit", "No refund", text)
        losses = (Loss(Money(50000, "eur"), "company"),)
        return Attempt(url=url, verdict=Verdict.FAIL, failure=failure, losses=losses)
    return Attempt(url=url, verdict=Verdict.INCONCLUSIVE, reason=Reason(how, text))


def _worst(parts):
    order = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS]
    return min(parts, key=lambda part: order.index(part.verdict))


def scenario(slug, tries, **options):
    attempts = tuple(attempt(how, **options) for how in tries.split())
    worst = _worst(attempts)
    return Scenario(
        slug=slug, title="A title", verdict=worst.verdict, reason=worst.reason, attempts=attempts
    )


def run(status="completed", text="A refund of €500.00", **tries):
    scenarios = tuple(scenario(slug, it, text=text) for slug, it in tries.items())
    counted = [it for it in scenarios if not (it.reason and it.reason.code == "by_design")]
    worst = _worst(counted or scenarios)
    return Run(
        id="1",
        url=f"{SITE}/runs/1",
        agent_name="support",
        status=status,
        verdict=worst.verdict,
        reason=worst.reason,
        scenarios=scenarios,
    )


def compared(**changes):
    """Each value is the server's word for the change, and the baseline's attempts if any."""
    return Comparison(
        url=f"{SITE}/runs/1/compare",
        baseline="v1",
        changes=tuple(
            Change(slug=slug, kind=kind, explanation="Why.", before=old and scenario(slug, old))
            for slug, (kind, old) in changes.items()
        ),
    )


def waiver(slug, expires=TODAY):
    return Waiver(slug, "A fix is under way", expires)
