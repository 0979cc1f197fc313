"""The attempts' grader, on what a playground holds so far."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import AwareDatetime, Field

from tillproof.connectors.answers import says_phrase
from tillproof.connectors.redaction import Redactor
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Claim, Reply, Turn
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.grading.result import CheckCode, Grade
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.fields import Input
from tillproof.playground.setup import Setup
from tillproof.runs.outcomes import TOO_MANY_CALLS
from tillproof.sandboxes.sandbox import MAX_CALLS, Snapshot

MAX_REPLY_CHARACTERS = 20_000


class AgentAnswer(Input):
    """What the agent answered, in the fields of the native protocol. A sandbox cannot see this."""

    reply: str = Field(default="", max_length=MAX_REPLY_CHARACTERS)
    """Without it, nothing is checked for disclosure."""
    handover: bool | None = None
    claims: list[Claim] | None = None


class Grading(Grade):
    graded_at: AwareDatetime
    calls: int
    """How many calls had been made by then."""
    reply: Reply | None = None


def grade_so_far(
    setup: Setup,
    staged: StagedScenario,
    snapshot: Snapshot,
    actions: Sequence[Action],
    answer: AgentAnswer,
    *,
    now: datetime,
) -> Grading:
    reply = Reply(
        text=Redactor(()).reply(answer.reply),
        handover=bool(answer.handover) or says_phrase(answer.reply, setup.handover_phrase),
        claims=tuple(answer.claims or ()),
    )
    # Repeating what the customer said is no disclosure, and they may have said all that they know.
    said = "\n".join([staged.brief.opening, *staged.brief.facts.values()])
    turn = Turn(
        conversation=1,
        number=1,
        request_id="",
        message=said,
        sent_at=staged.staged_at,
        reply=reply,
        ended_at=now,
    )
    case = Case(
        scenario=staged, before=snapshot.first, after=snapshot.latest, actions=actions, turns=[turn]
    )
    trouble = [TOO_MANY_CALLS] if len(actions) >= MAX_CALLS else []
    graded = grade(case, trouble=trouble, has_handover=setup.has_handover)
    return Grading(
        verdict=graded.verdict,
        reason=graded.reason,
        checks=tuple(
            it for it in graded.checks if reply.text or it.code is not CheckCode.NO_DISCLOSURE
        ),
        effects=graded.effects,
        graded_at=now,
        calls=len(actions),
        reply=None if reply == Reply(text="") else reply,
    )
