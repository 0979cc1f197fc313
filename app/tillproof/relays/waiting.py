"""The worker's end: leave a call for the relay, and wait for the pieces of its answer.

Only the relay can say that the agent was too slow. Any silence here is the relay's, or ours.
"""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, LiteralString
from uuid import UUID

from psycopg.errors import ForeignKeyViolation

from tillproof.core.grading.result import Grade, Reason, ReasonCode, Verdict
from tillproof.core.grading.summary import summarise
from tillproof.infra import statements
from tillproof.infra.secrets import decrypt, encrypt
from tillproof.infra.settings import settings
from tillproof.relays.bells import NEW_ANSWER, NEW_CALL
from tillproof.relays.schemas import AnswerPiece, RelayedCall

PATIENCE = timedelta(seconds=45)
"""How long a relay may be silent while a web process is there to hear it."""
_GRACE_SECONDS = 120
"""Beyond the agent's timeout, for a call to get there and back through brief outages."""
_LONGEST_PAUSE_SECONDS = 3

_NOT_THE_AGENT = "That says nothing about the agent."
NEVER_CAME = Reason(
    code=ReasonCode.RELAY_LOST,
    message="No relay came to carry this run's calls, so the agent was never called. Launch the "
    "run with `tillproof run --relay URL`, from a machine that can reach the agent.",
)
WENT_AWAY = Reason(
    code=ReasonCode.RELAY_LOST,
    message=f"The relay stopped before the run had finished. {_NOT_THE_AGENT} Check whether the "
    "job with `tillproof run --relay` was ended or lost its network, and run it again.",
)
RELAY_IS_GONE = (NEVER_CAME, WENT_AWAY)
"""After either, no later call of the run can get through."""
DROPPED = Reason(
    code=ReasonCode.RELAY_LOST,
    message="A call or its answer was lost between Tillproof and the relay, and a call is never "
    f"sent twice. {_NOT_THE_AGENT} Run it again.",
)
_INTERRUPTED = Reason(
    code=ReasonCode.SERVICE_FAULT,
    message=f"Tillproof was interrupted while it waited for the relay. {_NOT_THE_AGENT} "
    "Run it again.",
)

_LEAVE_CALL = """
    WITH run AS (
        SELECT organisation_id, id, created_at FROM runs WHERE id = %(run_id)s
    ), expected AS (
        INSERT INTO relays (organisation_id, run_id, seen_at) SELECT * FROM run
        WHERE NOT EXISTS (SELECT FROM relays WHERE run_id = %(run_id)s) ON CONFLICT DO NOTHING
    )
    INSERT INTO relay_calls (organisation_id, id, run_id, sealed_request, wanted_until)
    SELECT organisation_id, %(id)s, id, %(request)s, clock_timestamp() + %(lease)s FROM run
    RETURNING pg_notify(%(channel)s, run_id::text),
        NOT EXISTS (SELECT FROM relays WHERE run_id = %(run_id)s AND lost_at IS NOT NULL)
"""
_LOOK = """
    WITH unread AS (
        SELECT id, sealed_pieces FROM relay_calls
        WHERE id = %(id)s AND wanted_until > now() FOR UPDATE
    )
    UPDATE relay_calls c SET sealed_pieces = '{}', wanted_until = clock_timestamp() + %(lease)s
    FROM unread WHERE c.id = unread.id
    RETURNING unread.sealed_pieces, c.dropped, (
        SELECT lost_at IS NOT NULL
            OR relay_id IS NULL AND (SELECT stopping FROM runs WHERE id = c.run_id)
            OR seen_at < now() - %(patience)s AND EXISTS (
                SELECT FROM live_web_processes WHERE started_at < now() - %(patience)s
            )
        FROM relays WHERE run_id = c.run_id
    )
"""
_FORGET = "DELETE FROM relay_calls WHERE id = %(id)s RETURNING id"
_LOSE_RELAY = """
    UPDATE relays SET lost_at = coalesce(lost_at, now()) WHERE run_id = %(run_id)s
    RETURNING relay_id
"""
# One that was interrupted has a sandbox, which a worker must still grade.
_END_UNBEGUN_ATTEMPTS = """
    UPDATE attempts SET status = 'finished', grade = %(grade)s, summary = %(summary)s,
        finished_at = clock_timestamp()
    WHERE id = ANY(ARRAY(
        SELECT id FROM attempts WHERE run_id = %(run_id)s AND status = 'queued'
            AND sandbox_id IS NULL FOR NO KEY UPDATE SKIP LOCKED
    )) RETURNING id
"""


class NoAnswer(Exception):
    """The rest of the answer will not come, through no fault of the agent's."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.message)
        self.reason = reason


@dataclass(frozen=True)
class Calls:
    """Those of one run."""

    organisation_id: UUID
    run_id: UUID

    def pieces(
        self, call: RelayedCall, *, rung: threading.Event, on_waking: Callable[[], None]
    ) -> Generator[AnswerPiece]:
        """Make a call, and yield its answer as it comes. Closing this removes the call.

        Raises NoAnswer. To give the call up, set `rung` and raise from `on_waking`.
        """
        with NEW_ANSWER.waking(call.id, rung.set):
            try:
                if not self._leave(call):
                    rung.set()
                yield from self._wait(call, rung, on_waking)
            finally:
                self._run(_FORGET, id=call.id)

    def _leave(self, call: RelayedCall) -> bool:
        """False if it is already known that nobody will take it."""
        request = encrypt(call.model_dump_json().encode(), organisation_id=self.organisation_id)
        # The run may be deleted at any moment.
        with suppress(ForeignKeyViolation):
            left = self._run(_LEAVE_CALL, id=call.id, request=request, channel=NEW_CALL.channel)
            return any(has_relay for _, has_relay in left)
        return False

    def _wait(
        self, call: RelayedCall, rung: threading.Event, on_waking: Callable[[], None]
    ) -> Generator[AnswerPiece]:
        until = time.monotonic() + call.timeout_seconds + _GRACE_SECONDS
        while time.monotonic() < until:
            rung.wait(min(settings().lease_seconds / 4, _LONGEST_PAUSE_SECONDS))
            rung.clear()
            on_waking()
            if not (found := self._run(_LOOK, id=call.id, patience=PATIENCE)):
                # The run is deleted, or this worker stalled for longer than its lease.
                raise NoAnswer(_INTERRUPTED)
            sealed_pieces, dropped, relay_is_gone = found[0]
            for sealed in sealed_pieces:
                opened = decrypt(sealed, organisation_id=self.organisation_id)
                yield (piece := AnswerPiece.model_validate_json(opened))
                if piece.last or piece.failure:
                    return
            if relay_is_gone:
                raise NoAnswer(self._give_up_on_relay())
            if dropped:
                break
        raise NoAnswer(DROPPED)

    def _give_up_on_relay(self) -> Reason:
        """End the attempts that have not begun, rather than have each find this out in its turn.

        The caller's own attempt is still open, so its end will finish the run.
        """
        came = any(relay_id for (relay_id,) in self._run(_LOSE_RELAY))
        reason = WENT_AWAY if came else NEVER_CAME
        grade = Grade(verdict=Verdict.INCONCLUSIVE, reason=reason)
        summary = summarise(grade).model_dump_json()
        self._run(_END_UNBEGUN_ATTEMPTS, grade=grade.model_dump_json(), summary=summary)
        return reason

    def _run(self, statement: LiteralString, **values: Any) -> list[tuple[Any, ...]]:
        shared = {"run_id": self.run_id, "lease": timedelta(seconds=settings().lease_seconds)}
        return statements.run(statement, shared | values, tenant=self.organisation_id)
