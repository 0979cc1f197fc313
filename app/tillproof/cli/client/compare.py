"""`tillproof compare`."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

from tillproof.cli.client.exits import Exit
from tillproof.cli.client.gate import decide
from tillproof.cli.client.money import Money
from tillproof.cli.client.outcome import passes, subject
from tillproof.cli.client.results import Comparison, Json, Scenario
from tillproof.cli.client.server import Server
from tillproof.cli.client.text import columns, say

_MOVED = ("newly_failing", "fixed", "flaky")


def show(server: Server, run_id: str, *, baseline: str | None, as_json: bool) -> Exit:
    """Exits as `run --baseline --no-retry` would, without waivers."""
    document, comparison, totals = server.get(
        f"/runs/{run_id}/comparison",
        lambda it: (it, Comparison.read(it), list(_totals(it))),
        **({} if baseline is None else {"baseline": baseline}),
    )
    run = server.run(run_id)
    decision = decide(run, today=datetime.now(UTC).date(), comparison=comparison)
    if as_json:
        sys.stdout.write(json.dumps(document, indent=2).replace("##", "#\\u0023") + "\n")
        return decision.exit
    table = [("Scenario", "Change", "Baseline", "This run", "")]
    for it in comparison.changes:
        noise = "within noise" if it.within_noise and it.kind in _MOVED else ""
        table.append((it.slug, it.kind.replace("_", " "), _side(it.before), _side(it.after), noise))
    explained = [f"{it.slug}: {it.explanation}" for it in comparison.changes if it.kind in _MOVED]
    for block in (columns(table), explained, [*totals, *comparison.notes]):
        for line in block:
            say(line)
        if block:
            say()
    say(f"Comparison: {comparison.url}")
    say(f"{decision.verdict}: {subject(run)} against {comparison.baseline}.", colour=True)
    if decision.why:
        say(decision.why)
    return decision.exit


def _side(scenario: Scenario | None) -> str:
    return f"{scenario.verdict} {passes(scenario)}" if scenario else "-"


def _totals(comparison: Json) -> Iterator[str]:
    chances = comparison["pass_hat_k"]
    for k, (old, new) in enumerate(zip(chances["baseline"], chances["candidate"], strict=True), 1):
        yield f"pass^{k}: {old:.3f} before, {new:.3f} now"
    for loss in comparison["losses"]:
        old, new = (
            Money(loss[f"{it}_minor"], loss["currency"]) for it in ("baseline", "candidate")
        )
        whose = "Lost by the company" if loss["harms"] == "company" else "At the customer's expense"
        yield f"{whose} in a round: {old} before, {new} now"
    if comparison["within_noise"] and any(it["change"] in _MOVED for it in comparison["scenarios"]):
        yield "The change in failed attempts overall is within noise. Each failure is still real."
