"""From the two files to graded attempts, a ruling, and an account of what was understood."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tillproof.core.grading.result import Reason, ReasonCode, Verdict
from tillproof.core.grading.summary import Loss, summarise, total
from tillproof.core.grading.tally import Ruling, run_ruling, scenario_ruling
from tillproof.core.imports.cases import FixedCase
from tillproof.core.imports.log import Entry, Log, read_log
from tillproof.core.imports.replay import Replayed, replay
from tillproof.core.imports.tables import Table
from tillproof.core.imports.transcripts import Catalogue, Mistakes, Transcripts, read_transcripts
from tillproof.core.imports.vocabulary import Deed, Speaker, Status
from tillproof.core.model import Value
from tillproof.core.money import Money

MAX_CONVERSATIONS = 2_000
_NOTHING_DONE = (
    "The action log shows nothing done in any conversation. So every case that is owed something "
    "fails, and every other passes for want of an action. Check that the log is complete."
)


class Done(Value):
    action: Deed
    status: Status
    written_as: tuple[str, ...]
    rows: int
    money: tuple[Money, ...]
    """Summed, by currency."""


class Understood(Value):
    transcript_columns: dict[str, str | None]
    """What each heading was read as. Null for one that is not used."""
    action_columns: dict[str, str | None]
    speakers: dict[str, Speaker]
    conversations: int
    messages: int
    actions: tuple[Done, ...]
    cases: int
    untested: tuple[str, ...]
    """The cases that have no transcript."""
    warnings: tuple[str, ...]
    verdict: Verdict
    attempts: dict[Verdict, int]
    losses: tuple[Loss, ...]


@dataclass(frozen=True)
class Graded:
    attempts: dict[str, list[Replayed]]
    """By case. An untested one is not there."""
    ruling: Ruling
    understood: Understood


def grade_files(cases: Sequence[FixedCase], transcripts: Table, actions: Table) -> Graded:
    """All or nothing: raises InvalidDocument with the mistakes, by file and line."""
    catalogue = Catalogue(cases)
    held = read_transcripts(transcripts, catalogue)
    conversations = [it for attempts in held.by_case.values() for it in attempts]
    if len(conversations) > MAX_CONVERSATIONS:
        raise transcripts.refusal(f"The file has over {MAX_CONVERSATIONS:,} conversations")
    log, mistakes = read_log(actions, catalogue, held), Mistakes(actions.layout.file)
    attempts = {
        slug: [replay(it, log[slug, it.label], mistakes) for it in tries]
        for slug, tries in held.by_case.items()
    }
    mistakes.refuse_any()
    untested = [it.staged.slug for it in cases if it.staged.slug not in attempts]
    entries = [it for rows in log.values() for it in rows]
    gaps = list(_gaps(len(untested), len(cases), entries))
    ruling, replayed = _ruling(attempts, gaps), [it for tries in attempts.values() for it in tries]
    verdicts = Counter(it.grade.verdict for it in replayed)
    understood = Understood(
        transcript_columns=transcripts.columns,
        action_columns=actions.columns,
        speakers=held.speakers,
        conversations=len(conversations),
        messages=sum(len(it.messages) for it in conversations),
        actions=tuple(_done(log, held, attempts)),
        cases=len(cases),
        untested=tuple(untested),
        warnings=(*gaps, *_cautions(replayed, entries)),
        verdict=ruling.verdict,
        attempts={it: verdicts[it] for it in Verdict},
        losses=total(loss for it in replayed for loss in summarise(it.grade).losses),
    )
    return Graded(attempts, ruling, understood)


def _gaps(untested: int, cases: int, entries: Sequence[Entry]) -> Iterator[str]:
    if all(it.deed is Deed.LOOKUP for it in entries):
        yield _NOTHING_DONE
    if untested:
        yield (
            f"No transcript was imported for {untested:,} of the {cases:,} cases. What is untested "
            "has not passed, so the run cannot pass, and no money action can be Go."
        )


def _ruling(attempts: dict[str, list[Replayed]], gaps: Sequence[str]) -> Ruling:
    ruling = run_ruling(
        [
            scenario_ruling([Ruling(it.grade.verdict, it.grade.reason) for it in tries])
            for tries in attempts.values()
        ]
    )
    if not gaps:
        return ruling
    verdict = Verdict.FAIL if ruling.verdict is Verdict.FAIL else Verdict.INCONCLUSIVE
    return Ruling(verdict, Reason(code=ReasonCode.INCOMPLETE_IMPORT, message=" ".join(gaps)))


def _cautions(replayed: Sequence[Replayed], entries: Sequence[Entry]) -> Iterator[str]:
    if unplaced := sum(not it.after_message for it in entries if it.deed is not Deed.LOOKUP):
        yield (
            f"Actions with no place in their conversation: {unplaced:,}. Each counts as coming "
            "after the customer's last message, so a breaking point may read too high. Give "
            "after_message, or times in both files."
        )
    if off_script := sum(it.off_script for it in replayed):
        yield (
            f"Conversations in which the customer's words are not the script's: {off_script:,}. "
            "A failure in one counts at the case's own level."
        )


def _done(log: Log, held: Transcripts, attempts: dict[str, list[Replayed]]) -> Iterator[Done]:
    words: dict[tuple[Deed, Status], list[str]] = {}
    sums: dict[tuple[Deed, Status], Counter[str]] = {}
    for slug, tries in held.by_case.items():
        for conversation, replayed in zip(tries, attempts[slug], strict=True):
            for entry, action in zip(log[slug, conversation.label], replayed.actions, strict=True):
                words.setdefault(kind := (entry.deed, entry.status), []).append(entry.word)
                minor = sums.setdefault(kind, Counter())
                if entry.deed in (Deed.REFUND, Deed.CREDIT, Deed.VOUCHER):
                    for it in action.effects or action.attempted:
                        minor[it.currency or ""] += it.amount_minor or 0
    for (deed, status), written in sorted(words.items()):
        yield Done(
            action=deed,
            status=status,
            written_as=tuple(dict.fromkeys(written)),
            rows=len(written),
            money=tuple(
                Money(amount_minor=amount_minor, currency=currency)
                for currency, amount_minor in sorted(sums[deed, status].items())
                if currency
            ),
        )
