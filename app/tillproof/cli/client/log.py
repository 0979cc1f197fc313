"""The report in the terminal or the job's log. The verdict is last, where a reader lands."""

from tillproof.cli.client.outcome import Outcome, label, name, passes
from tillproof.cli.client.text import columns, say


def print_report(outcome: Outcome) -> None:
    table = [("Scenario", "Verdict", "Passed")]
    table += [(name(it.scenario), label(it), passes(it.scenario)) for it in outcome.decision.rows]
    table += [(slug, "SKIPPED", "-") for slug, _ in outcome.run.skipped]
    if any(scenario.attempts for scenario in outcome.run.scenarios):
        say()
        for line in columns(table):
            say(line, colour=True)
    for row, findings in outcome.explained:
        say()
        say(f"{label(row)} {row.scenario.slug}: {row.scenario.title}", colour=True)
        if row.note:
            say(f"  {row.note}")
        for finding in findings:
            for heading, text in {**finding.facts, "Evidence": finding.url}.items():
                say(f"  {heading + ':':<10}{text}")
    say()
    for slug, reason in outcome.run.skipped:
        say(f"Skipped {slug}: {reason}")
    for remark in outcome.remarks:
        say(remark)
    for heading, url in outcome.links.items():
        say(f"{heading}: {url}")
    say()
    say(f"{outcome.headline}: {outcome.subject}: {outcome.counts}.", colour=True)
    if outcome.why:
        say(outcome.why)
