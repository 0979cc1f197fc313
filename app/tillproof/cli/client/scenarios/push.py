"""`tillproof scenarios push`. The server checks every file before any is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tillproof.cli.client.exits import Exit
from tillproof.cli.client.results import Json
from tillproof.cli.client.scenarios.local import Review, counted, named_files, read
from tillproof.cli.client.server import Problem, Server
from tillproof.cli.client.text import columns, say
from tillproof.core.mistakes import MAX_BYTES, TOO_LARGE, Mistake

_OUTCOMES = ("created", "changed", "unchanged")


@dataclass(frozen=True)
class _Pushed:
    outcome: str
    slug: str
    url: str
    has_draft: bool
    warnings: Sequence[str]


def push(server: Server, paths: Sequence[Path], *, agent: Mapping[str, str], dry_run: bool) -> Exit:
    files, review = {path: read(path) for path in named_files(paths)}, Review()
    planned: dict[Path, list[_Pushed]] = {}
    for path, data in files.items():
        planned[path] = _send(server, path, data, {**agent, "dry_run": "true"}, review)
        for scenario in planned[path]:
            review.claim(path, scenario.slug)
            for warning in scenario.warnings:
                say(f"{path}: warning: {scenario.slug}: {warning}")
    if review.mistakes:
        advice = "" if agent else " To check new ones under an agent's rulebook, give --agent."
        say(f"{counted(review.mistakes, 'mistake')}. Nothing was pushed.{advice}")
        return Exit.FAIL
    done: list[_Pushed] = []
    for path, scenarios in planned.items():
        due = not dry_run and any(it.outcome != "unchanged" for it in scenarios)
        sent = _send(server, path, files[path], agent, review) if due else scenarios
        _show(sent, links=not dry_run)
        done += sent
    tally = ", ".join(f"{sum(it.outcome == kind for it in done)} {kind}" for kind in _OUTCOMES)
    say(f"{tally}. This was a dry run; nothing was saved." if dry_run else f"{tally}.")
    if not dry_run and (drafts := sum(it.has_draft for it in done)):
        say(f"Waiting for a person's approval: {counted(drafts, 'draft')}. A draft does not run.")
    return Exit.FAIL if review.mistakes else Exit.PASS


def _send(
    server: Server, path: Path, data: bytes, query: Mapping[str, str], review: Review
) -> list[_Pushed]:
    if len(data) > MAX_BYTES:
        review.report(path, [TOO_LARGE])
        return []
    try:
        return server.upload("/scenarios/import", _outcomes, data, **query)
    except Problem as problem:
        if not problem.mistakes:
            raise
        mistakes = (Mistake(it["field"], it["message"], it.get("line")) for it in problem.mistakes)
        review.report(path, mistakes)
        return []


def _outcomes(answer: Json) -> list[_Pushed]:
    return [
        _Pushed(outcome, it["slug"], it["url"], it["has_draft"], it.get("warnings", ()))
        for outcome in _OUTCOMES
        for it in answer[outcome]
    ]


def _show(scenarios: Sequence[_Pushed], *, links: bool) -> None:
    news = [it for it in scenarios if it.outcome != "unchanged"]
    for line in columns([(it.outcome, it.slug, it.url if links else "") for it in news]):
        say(line)
