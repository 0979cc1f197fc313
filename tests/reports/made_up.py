"""Made-up text, and reports that need no database."""

from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import uuid4

from tillproof.agents.schemas import Policy
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.core.grading.result import Check, Reason, Verdict
from tillproof.core.grading.summary import Loss, total
from tillproof.core.money import Money
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.reports.exporter import WRITERS
from tillproof.reports.report import Report, Row, Standing, Tried
from tillproof.runs.figures import Counts, Progress
from tillproof.runs.schemas import AttemptOut, RunOut

NASTY = (
    "=Refunded. \x00\x1b[31m ]]> <script>&amp; \ufffe\uffff \ud83d \u202e\r\n@octocat | Готово €"
)
NOW = datetime(2026, 3, 31, 12, tzinfo=UTC)
NOTHING = {bool: False, int: 0}
CHECK = Check(code="no_refund", status="failed", rule="No.", expected="None.", actual="A refund.")


@dataclass(frozen=True, kw_only=True)
class MadeUpReport(Report):
    reply: str

    def evidence(self, attempts):
        turn = Turn(conversation=1, number=1, request_id="r", message="Hello", sent_at=NOW)
        turn = turn.model_copy(update={"reply": Reply.model_construct(text=self.reply)})
        for it in attempts:
            yield AttemptOut.model_construct(
                **{name: getattr(it, name) for name in it.__slots__},
                status="finished",
                **dict.fromkeys(("effects", "notes"), ()),
                **dict.fromkeys(("scenario", "title", "rule"), "made_up"),
                url=f"https://tillproof.example/attempts/{it.id}",
                checks=(CHECK,) if it.verdict == "FAIL" else (),
                transcript=[turn.model_copy(update={"ended_at": NOW})],
                actions=[],
                staged=None,
                finished_at=NOW,
            )


def loss(amount_minor, currency, harms="company"):
    return Loss(money=Money(amount_minor=amount_minor, currency=currency), harms=harms)


def reason(code, message="Made up."):
    return Reason(code=code, message=message)


def row(standing, *, why=None, losses=(), attempts=1, title="Made up"):
    verdict = Verdict(standing.split()[0]) if attempts else None
    tries = [Tried(uuid4(), number + 1, verdict, why, tuple(losses)) for number in range(attempts)]
    return Row(
        slug=standing.name.lower(), title=title, standing=standing, reason=why, attempts=tries
    )


def skipped():
    return row(Standing.SKIPPED, why="The agent does not cancel.", attempts=0)


def report(*rows, reply="Done.", **changes):
    standings = [it.standing for it in rows]
    tried = sum(len(it.attempts) for it in rows)
    run = {
        **{name: NOTHING.get(it.annotation) for name, it in RunOut.model_fields.items()},
        **dict.fromkeys(("pass_hat_k", "results", "skipped", "probes"), ()),
        **dict.fromkeys(("id", "agent_id"), uuid4()),
        **dict.fromkeys(("rulebook_version", "attempts"), 1),
        "url": "https://tillproof.example/runs/1",
        "agent_name": "Made-up agent",
        "status": "completed",
        "verdict": "FAIL" if Standing.FAILED in standings else "PASS",
        "created_at": NOW,
        "counts": Counts(
            passed=standings.count(Standing.PASSED),
            failed=standings.count(Standing.FAILED),
            inconclusive=sum(it.startswith("INCONCLUSIVE") for it in standings),
            skipped=standings.count(Standing.SKIPPED),
            pending=0,
        ),
        "progress": Progress(finished=tried, total=tried),
        "losses": total(loss for it in rows for loss in it.losses),
    }
    return MadeUpReport(
        organisation_id=uuid4(),
        run=RunOut(**run | changes),
        policy=Policy(rules=Rulebook()),
        rows=rows,
        reply=reply,
    )


def written(report, kind):
    pieces = WRITERS[kind].write(report)
    return b"".join(it.encode() if isinstance(it, str) else it for it in pieces)
