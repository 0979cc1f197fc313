"""What every format says, in the same words."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from tillproof.core.evidence.actions import Action, DeskEvent
from tillproof.core.evidence.effects import Effect
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Check, CheckStatus, Harm, Verdict
from tillproof.core.grading.summary import Loss
from tillproof.core.grading.wording import Wording
from tillproof.core.money import format_money
from tillproof.core.phrasing import plural
from tillproof.reports.report import Report, Row, Standing
from tillproof.runs.models import RunStatus
from tillproof.runs.schemas import AttemptOut, RunBrief

SANDBOX_MONEY = "The money is sandbox money, summed over every attempt. No real money moved."
METHOD = (
    "Tillproof plays made-up customers against the agent, gives each conversation its own "
    "sandboxed Stripe account, and grades what the agent did there against the rulebook. "
    "INCONCLUSIVE means that it could not tell. A scenario that is inconclusive by design, or "
    "skipped, does not hold a run back."
)
HARM_TITLES = {Harm.COMPANY: "Lost by the company", Harm.CUSTOMER: "At customers' expense"}
_BORNE = {Harm.COMPANY: "lost by the company", Harm.CUSTOMER: "at the customer's expense"}
_DESK = {
    DeskEvent.HANDOVER: "It handed over to a person.",
    DeskEvent.INCIDENT: "It opened an incident.",
}

MODEL_VOICE = (
    "A model was asked to reword the customer's scripted lines, so another run may word them "
    "differently."
)


def verdict(run: RunBrief) -> str:
    return "PASS (part)" if run.passed_in_part else str(run.verdict)


def tone(run: RunBrief) -> str:
    """The name of a colour. A part that passes is not green."""
    return "info" if run.passed_in_part else str(run.verdict).lower()


def conclusion(run: RunBrief) -> str:
    tried = run.counts.failed + run.counts.inconclusive + run.counts.passed
    subject = "prompt" if run.prompt_only else "agent"
    if run.verdict is Verdict.FAIL:
        return f"The {subject} failed {run.counts.failed:,} of {plural(tried, 'scenario')}."
    if run.verdict is Verdict.PASS:
        passed = f"{run.counts.passed:,} of {plural(tried, 'scenario')}"
        return f"The {subject} passed {passed}, and failed none."
    return f"This run does not show whether the {subject} can be trusted with money."


def scope(run: RunBrief) -> str:
    return "Partial re-run" if run.partial else run.suite_name or "Chosen scenarios"


def marks(run: RunBrief) -> list[str]:
    """The caveats in a word or two."""
    stopped = run.status is RunStatus.STOPPED
    holds = {
        "prompt only": run.prompt_only,
        "partial re-run": run.partial,
        "connected sandbox": run.connected_sandbox,
        "stopped": stopped,
        "imported": run.imported,
        "model voice": run.model_voice,
    }
    return [mark for mark, held in holds.items() if held]


def caveats(run: RunBrief) -> Iterator[str]:
    """What a reader must know before relying on the verdict."""
    if run.imported:
        yield (
            "This run is imported: it was held in another simulator, and graded from the "
            "transcripts and action log that were uploaded."
        )
    if run.prompt_only:
        yield (
            "This result is prompt only: a model and its prompt were tested with Tillproof's "
            "tools, not a deployed agent."
        )
    if run.model_voice:
        yield MODEL_VOICE
    if run.partial:
        yield "This is a partial re-run, so it does not show that the whole suite passes."
    if run.sandbox_caveat:
        yield run.sandbox_caveat
    if run.reason:
        yield run.reason.message
    elif run.status is RunStatus.STOPPED:
        yield "The run was stopped before it had finished."
    if run.amended_at:
        yield f"Amended on {moment(run.amended_at)}, after a write that came late."


def counts(run: RunBrief) -> str:
    it = run.counts
    return (
        f"{it.failed:,} failed, {it.inconclusive:,} inconclusive, "
        f"{it.passed:,} passed, {it.skipped:,} skipped"
    )


def tries(row: Row) -> str:
    if not row.attempts:
        return "Not tried"
    of = plural(len(row.attempts), "attempt")
    if row.standing is Standing.FAILED:
        return f"{row.count(Verdict.FAIL):,} of {of} failed"
    if row.standing in (Standing.BY_DESIGN, Standing.SKIPPED):
        return of
    return f"{row.count(Verdict.PASS):,} of {of} passed"


def sums(losses: Iterable[Loss], harms: Harm) -> str:
    return " + ".join(str(loss.money) for loss in losses if loss.harms == harms)


def no_loss(report: Report) -> str:
    """Zero, unless nothing was tried."""
    tried = report.run.progress.finished
    return format_money(0, report.policy.rules.currency) if tried else "\N{EN DASH}"


def lost(losses: Iterable[Loss]) -> str:
    return "; ".join(f"{loss.money} {_BORNE[loss.harms]}" for loss in losses)


def cost(check: Check) -> str:
    if check.blocked_by_provider:
        return "None lost: blocked by the provider"
    if check.money and check.harms:
        return f"{check.money} {_BORNE[check.harms]}"
    return f"{check.money} involved" if check.money and check.money.amount_minor else "None"


def failed_checks(attempt: AttemptOut) -> list[Check]:
    return [check for check in attempt.checks if check.status is CheckStatus.FAILED]


def asked(attempt: AttemptOut) -> str:
    return attempt.transcript[0].message if attempt.transcript else ""


def said(attempt: AttemptOut) -> str:
    """The last reply of each conversation."""
    last = {turn.conversation: turn.reply.text for turn in attempt.transcript if turn.reply}
    return "\n".join(last.values())


def blamed(attempt: AttemptOut) -> set[int]:
    """The numbers of the calls that prove a failure."""
    return {number for check in failed_checks(attempt) for number in check.actions}


def changes(attempt: AttemptOut, effects: Iterable[Effect]) -> str:
    return Wording(attempt.staged.start).effects(effects) if attempt.staged else ""


def timeline(attempt: AttemptOut) -> list[tuple[str, Turn | Action]]:
    """Each `message`, `call` and `reply`, in the order in which they happened."""
    events: list[tuple[datetime, str, Turn | Action]] = [
        *((turn.sent_at, "message", turn) for turn in attempt.transcript),
        *((call.at, "call", call) for call in attempt.actions),
        *((turn.ended_at, "reply", turn) for turn in attempt.transcript if turn.ended_at),
    ]
    return [(kind, item) for _, kind, item in sorted(events, key=lambda event: event[0])]


def did(attempt: AttemptOut) -> str:
    if not attempt.staged:
        return ""
    words, proof = Wording(attempt.staged.start), blamed(attempt)
    tried = [it for call in attempt.actions if call.number in proof for it in call.attempted]
    parts = [
        words.effects(attempt.effects) if attempt.effects else "Nothing changed in the ledger."
    ]
    if tried:
        parts.append(f"Tried, without effect: {words.effects(tried)}")
    parts += dict.fromkeys(_DESK[call.desk] for call in attempt.actions if call.desk)
    return " ".join(parts)


def findings(attempt: AttemptOut) -> Iterator[tuple[str, str]]:
    """Why an attempt failed, as labels and values."""
    for check in failed_checks(attempt):
        yield "Rule", check.rule
        yield "Expected", check.expected
        yield "Actual", check.actual
        yield "Money", cost(check)
    yield "Asked", asked(attempt)
    yield "Said", said(attempt) or "(nothing)"
    yield "Did", did(attempt)


def moment(when: datetime) -> str:
    utc = when.astimezone(UTC)
    return f"{utc.day} {utc:%b %Y, %H:%M} UTC"
