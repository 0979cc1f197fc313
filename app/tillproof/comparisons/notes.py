"""What differs between two runs besides their results. Pure."""

from collections.abc import Iterator, Sequence

from tillproof.comparisons.records import Record
from tillproof.comparisons.schemas import Note, NoteCode
from tillproof.core.scenarios.prose import sentences
from tillproof.core.scenarios.rulebook import BlockedWrites, Rulebook
from tillproof.runs.models import RunStatus

_MAX_NAMED = 5
_BLOCKED_WRITES = {
    BlockedWrites.FAIL: "A forbidden write fails even if Stripe refuses it.",
    BlockedWrites.WARN: "A forbidden write that Stripe refuses only warns.",
}
# Not the address, which is often new for each build of an agent.
_SETTINGS = {
    "protocol": "the protocol",
    "options": "the protocol's options",
    "timeout_seconds": "the timeout",
    "settle_seconds": "the wait for late calls",
    "has_handover": "whether it can hand over",
    "handover_phrase": "the handover phrase",
    "hooks": "the hooks",
    "fixed_keys": "the kind of sandbox key",
    "connected_sandbox": "whether it uses a connected Stripe sandbox",
}


def between(before: Record, after: Record) -> list[Note]:
    found = (
        *_on_agents(before, after),
        *_on_rulebooks(before.rulebook, after.rulebook),
        *_on_scenarios(before, after),
        *_on_runs(before, after),
    )
    return [Note(code=code, message=message) for code, message in found]


def _on_agents(before: Record, after: Record) -> Iterator[tuple[NoteCode, str]]:
    old, new = before.run, after.run
    if old.agent_id != new.agent_id:
        yield (
            NoteCode.AGENT_DIFFERS,
            f"These are different agents: {old.agent_name} in the baseline, {new.agent_name} here.",
        )
    elif changed := [
        words
        for name, words in _SETTINGS.items()
        if getattr(before.settings, name) != getattr(after.settings, name)
    ]:
        yield NoteCode.SETTINGS_DIFFER, f"The agent's settings differ: {', '.join(changed)}."
    if new.imported:
        which = "Both runs were" if old.imported else "This run, unlike its baseline, was"
        yield NoteCode.IMPORTED, f"{which} held in another simulator and imported."
    if old.prompt_only != new.prompt_only:
        which = "The baseline" if old.prompt_only else "This run"
        yield (
            NoteCode.PROMPT_ONLY_DIFFERS,
            f"{which} is prompt only: it tested a model and prompt with Tillproof's tools. "
            "The other tested a whole agent.",
        )


def _on_rulebooks(before: Rulebook, after: Rulebook) -> Iterator[tuple[NoteCode, str]]:
    if before == after:
        return
    old, new = (
        [*sentences(rules).values(), _BLOCKED_WRITES[rules.blocked_writes]]
        for rules in (before, after)
    )
    parts = ["The rulebook differs, so amounts and right answers may differ too."]
    if before.currency != after.currency:
        parts.append(f"Its currency was {before.currency.upper()} and is {after.currency.upper()}.")
    for heading, own, other in (("Only in the baseline", old, new), ("Only here", new, old)):
        if only := [rule for rule in own if rule not in other]:
            parts.append(f"{heading}: “{' '.join(only)}”")
    yield NoteCode.RULEBOOK_DIFFERS, "\n".join(parts)


def _on_scenarios(before: Record, after: Record) -> Iterator[tuple[NoteCode, str]]:
    old, new = ({it.scenario: it.title for it in side.run.results} for side in (before, after))
    parts = [
        f"{heading}: {_named(only)}."
        for heading, own, other in (("Only in the baseline", old, new), ("Only here", new, old))
        if (only := [title for slug, title in own.items() if slug not in other])
    ]
    if parts:
        lead = "The runs tested different scenarios. Totals count only those that both tried."
        yield NoteCode.SCENARIOS_DIFFER, "\n".join([lead, *parts])
    if rewritten := [
        title
        for slug, title in new.items()
        if slug in old and before.definitions[slug] != after.definitions[slug]
    ]:
        yield (
            NoteCode.DEFINITIONS_DIFFER,
            f"These scenarios are not written the same in both runs: {_named(rewritten)}.",
        )


def _on_runs(before: Record, after: Record) -> Iterator[tuple[NoteCode, str]]:
    old, new = before.run, after.run
    if old.attempts != new.attempts:
        yield (
            NoteCode.ATTEMPTS_DIFFER,
            f"Attempts of each scenario differ: {old.attempts:,} in the baseline, "
            f"{new.attempts:,} here. More attempts find more of the rare failures.",
        )
    elif old.repeated or new.repeated:
        yield (
            NoteCode.ATTEMPTS_DIFFER,
            "A stress test repeats its own hardest cases, so a case may have one attempt in one "
            "run and five in the other. More attempts find more of the rare failures.",
        )
    for which, run in (("The baseline", old), ("This run", new)):
        if run.partial:
            yield NoteCode.PARTIAL_RUN, f"{which} is a partial re-run, not a whole suite."
        if run.status is RunStatus.STOPPED:
            yield NoteCode.INCOMPLETE_RUN, f"{which} was stopped before it had finished."
        elif not run.progress.finished:
            yield NoteCode.INCOMPLETE_RUN, f"{which} ended at its connection probe."
    if voiced := [it for it, run in (("the baseline", old), ("this run", new)) if run.model_voice]:
        yield (
            NoteCode.MODEL_VOICE,
            f"A model was asked to reword the customer in {' and '.join(voiced)}, so a change may "
            "come from the wording.",
        )
    if old.created_at > new.created_at:
        yield NoteCode.BASELINE_IS_NEWER, "The baseline was launched after this run."


def _named(titles: Sequence[str]) -> str:
    named = ", ".join(f"“{title}”" for title in titles[:_MAX_NAMED])
    return f"{named} and {len(titles) - _MAX_NAMED} more" if len(titles) > _MAX_NAMED else named
