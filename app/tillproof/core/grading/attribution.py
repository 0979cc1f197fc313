"""Whose a call is, when it came on a fixed key and named nothing of any sandbox."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Reason, ReasonCode

_LEAST_CODE_LENGTH = 6


@dataclass(frozen=True)
class Earlier:
    """A sandbox that had the key a short while before."""

    id: UUID
    at_work: bool
    """Whether the agent was cut off there, or went on calling it after its last reply."""
    latest: bool
    scored: bool


def in_doubt(
    actions: Sequence[Action], turns: Sequence[Turn], earlier: Sequence[Earlier]
) -> dict[int, list[Earlier]]:
    """By number, the calls that an earlier attempt could have sent, and which could have."""
    doubts = {}
    used = " ".join(turn.reply.text for turn in turns if turn.reply)
    for action in reversed(actions):
        suspects = _suspects(action, actions, turns, earlier) if action.anonymous else []
        if suspects and not _made_what_was_used(action, used):
            doubts[action.number] = suspects
        elif not action.is_read:
            used += f" {json.dumps(action.params)}"
    return doubts


def unattributed(action: Action) -> Reason:
    return Reason(
        code=ReasonCode.UNATTRIBUTED_WRITE,
        message=f"The agent sent {action.method} {action.path} on a shared key without naming a "
        "customer, payment or subscription, and more than one attempt could have sent it. Raise "
        "settle_seconds or timeout_seconds, or put the customer's id in the call's metadata.",
    )


def _suspects(
    action: Action, actions: Sequence[Action], turns: Sequence[Turn], earlier: Sequence[Earlier]
) -> list[Earlier]:
    """An agent that replied and then fell quiet is taken to have finished, if the call fits in.

    It fits when a turn is under way in which the agent has taken up this case. A probe asks for
    what is plainly owed, so after one that ended well the turn alone is enough.
    """
    in_turn = any(turn.sent_at <= action.at <= (turn.ended_at or action.at) for turn in turns)
    taken_up = any(not it.anonymous and it.number < action.number for it in actions)
    return [
        it
        for it in earlier
        if it.at_work or (it.latest and not (in_turn and (taken_up or not it.scored)))
    ]


def _made_what_was_used(action: Action, used: str) -> bool:
    """Whether this attempt went on to quote or apply the id or code that the call was given."""
    if action.is_read or action.outcome is not Outcome.OK or not isinstance(action.response, dict):
        return False
    return any(
        isinstance(code, str)
        and len(code) >= _LEAST_CODE_LENGTH
        and re.search(rf"(?<![A-Za-z0-9]){re.escape(code)}(?![A-Za-z0-9])", used)
        for code in map(action.response.get, ("id", "code"))
    )
