"""What a worker reads and writes for the attempt that it holds. Each step checks the lease."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any, LiteralString
from uuid import UUID

from pydantic import BaseModel, Json, PlainValidator

from tillproof.agents.schemas import AgentSettings
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.attribution import Earlier
from tillproof.core.grading.result import Grade, Reason
from tillproof.core.grading.summary import summarise
from tillproof.core.model import Value
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra import statements
from tillproof.runs import outcomes
from tillproof.runs.leases import Lease, LeaseLost
from tillproof.runs.models import PROBE_POSITION
from tillproof.sandboxes.twin import Ending

_JOB = """
    SELECT a.run_id, a.position, a.stopping, a.claims, a.sandboxes_used, a.sandbox_id, a.staged,
        r.model_voice,
        s.definition, r.rulebook, r.agent_settings, r.sealed_headers, r.relayed, r.key_ring_id,
        (SELECT sealed_signing_secret FROM agents WHERE id = r.agent_id), now()
    FROM attempts a JOIN runs r ON r.id = a.run_id JOIN run_scenarios s USING (run_id, position)
    WHERE a.id = %(id)s AND a.lease_token = %(token)s
"""
_BEGIN = """
    UPDATE attempts SET sandbox_id = %(sandbox_id)s, sandboxes_used = sandboxes_used + 1,
        staged = %(staged)s, started_at = clock_timestamp()
    WHERE id = %(id)s AND lease_token = %(token)s RETURNING id
"""
_SAVE_TURN = """
    WITH held AS (
        SELECT organisation_id, id, sandbox_id, stopping FROM attempts
        WHERE id = %(id)s AND lease_token = %(token)s FOR SHARE
    ), saved AS (
        INSERT INTO turns
            (organisation_id, attempt_id, sandbox_id, conversation, number, redelivery, turn)
        SELECT organisation_id, id, sandbox_id, %(conversation)s, %(number)s, %(redelivery)s,
            %(turn)s
        FROM held WHERE %(sent)s OR NOT stopping
        ON CONFLICT ON CONSTRAINT turns_pkey DO UPDATE SET turn = excluded.turn
    )
    SELECT NOT stopping FROM held
"""
_TURNS = """
    SELECT ARRAY(SELECT turn FROM turns WHERE attempt_id = a.id AND sandbox_id = a.sandbox_id)
    FROM attempts a WHERE id = %(id)s AND lease_token = %(token)s
"""
_FINISH = """
    UPDATE attempts SET status = 'finished', grade = %(grade)s, summary = %(summary)s,
        lease_token = NULL, lease_expires_at = NULL, finished_at = clock_timestamp()
    WHERE id = %(id)s AND lease_token = %(token)s
    RETURNING EXISTS (SELECT FROM attempts a WHERE a.run_id = attempts.run_id AND status = 'queued')
"""
_RELEASE = """
    UPDATE attempts SET status = 'queued', lease_token = NULL, lease_expires_at = NULL
    WHERE id = %(id)s AND lease_token = %(token)s RETURNING id
"""
_POSTPONE = """
    UPDATE attempts SET status = 'queued', lease_token = NULL, lease_expires_at = NULL,
        claims = claims - 1
    WHERE id = %(id)s AND lease_token = %(token)s RETURNING id
"""
# The claim gave this attempt the ring, so whoever left a sandbox open on it is gone.
_TAKE_RING = """
    WITH held AS (
        SELECT FROM attempts WHERE id = %(id)s AND lease_token = %(token)s FOR SHARE
    ), left_open AS (
        UPDATE sandboxes SET closed_at = clock_timestamp()
        WHERE key_ring_id = %(ring)s AND closed_at IS NULL AND EXISTS (SELECT FROM held)
        RETURNING id
    )
    SELECT NOT (EXISTS (SELECT FROM left_open) OR key_ring_waits(%(ring)s)) FROM held
"""
_END_ON_RING = """
    UPDATE sandboxes s SET left_working = %(left_working)s, rest = %(rest)s FROM attempts a
    WHERE a.id = %(id)s AND a.lease_token = %(token)s AND s.id = a.sandbox_id RETURNING s.id
"""
_EARLIER = """
    SELECT coalesce(json_agg(json_build_array(e.id, e.at_work, e.latest, EXISTS (
        SELECT FROM attempts WHERE sandbox_id = e.id AND position <> %(probe)s
    ))), '[]')
    FROM attempts a, earlier_sandboxes(%(ring)s, a.sandbox_id) e WHERE a.id = %(id)s
"""
_STOP_REASON = """
    SELECT r.stopping, r.stop_reason, r.permitted_until <= clock_timestamp()
    FROM attempts a JOIN runs r ON r.id = a.run_id
    WHERE a.id = %(id)s AND a.lease_token = %(token)s
"""
_ANY_OPEN = """
    SELECT EXISTS (SELECT FROM attempts WHERE run_id = %(run_id)s AND status = 'running')
        OR EXISTS (SELECT FROM attempts WHERE run_id = %(run_id)s AND status = 'queued')
"""


def _read_once(shape: type[Value]) -> PlainValidator:
    """A run's attempts share these, which no one can change."""
    read = lru_cache(maxsize=32)(shape.model_validate_json)
    return PlainValidator(lambda stored: read(stored))


class Job(BaseModel):
    """An attempt as it stood when it was claimed. The fields are the columns of `_JOB`."""

    run_id: UUID
    position: int
    stopping: bool
    claims: int
    sandboxes_used: int
    abandoned_sandbox_id: UUID | None
    abandoned_scenario: Json[StagedScenario] | None
    model_voice: bool
    scenario: Annotated[Scenario, _read_once(Scenario)]
    rulebook: Annotated[Rulebook, _read_once(Rulebook)]
    agent: Json[AgentSettings]
    sealed_headers: bytes | None
    relayed: bool
    key_ring_id: UUID | None
    sealed_signing_secret: bytes | None
    claimed_at: datetime

    @property
    def probe(self) -> bool:
        return self.position == PROBE_POSITION


class Journal:
    """Every method raises LeaseLost, having written nothing, once the lease has passed on."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self.organisation_id = lease.organisation_id
        self._turns: dict[tuple[int, int, bool], Turn] | None = None
        """Those of the sandbox that this claim began, which nobody else writes."""
        self.job = Job(**dict(zip(Job.model_fields, self._run(_JOB), strict=True)))

    def begin(self, sandbox_id: UUID, scenario: StagedScenario) -> None:
        self._run(_BEGIN, sandbox_id=sandbox_id, staged=scenario.model_dump_json())
        self._turns = {}

    def save_turn(self, turn: Turn) -> bool:
        """Store a turn before it is sent, and again when it has ended.

        False if the run is being stopped; a turn that is yet to be sent is then not stored.
        """
        place = turn.model_dump(include={"conversation", "number", "redelivery"})
        sent = turn.ended_at is not None
        (goes_on,) = self._run(_SAVE_TURN, **place, turn=turn.model_dump_json(), sent=sent)
        if self._turns is not None and (goes_on or sent):
            self._turns[turn.conversation, turn.number, turn.redelivery] = turn
        return bool(goes_on)

    def turns(self) -> list[Turn]:
        """Those of the newest sandbox, in no order."""
        if self._turns is not None:
            return list(self._turns.values())
        return [Turn.model_validate_json(turn) for turn in self._run(_TURNS)[0]]

    def finish(self, grade: Grade) -> bool:
        """Store the grade. True if it was the run's last open attempt."""
        summary = summarise(grade).model_dump_json()
        (more_queued,) = self._run(
            _FINISH, durable=True, grade=grade.model_dump_json(), summary=summary
        )
        # Asked after that has committed, so that whoever finishes last sees all the others done.
        return not (more_queued or self._run(_ANY_OPEN, run_id=self.job.run_id)[0])

    def release(self) -> None:
        """Put the attempt back in the queue."""
        self._run(_RELEASE)

    def postpone(self) -> None:
        """Put it back as if it had not been claimed."""
        self._run(_POSTPONE)

    def take_ring(self) -> bool:
        """False if the run's fixed key must rest first."""
        return bool(self._run(_TAKE_RING, ring=self.job.key_ring_id)[0])

    def end_on_ring(self, ending: Ending) -> None:
        rest = timedelta(seconds=ending.rest_seconds)
        self._run(_END_ON_RING, left_working=ending.left_working, rest=rest)

    def earlier_on_ring(self) -> list[Earlier]:
        (found,) = self._run(_EARLIER, ring=self.job.key_ring_id, probe=PROBE_POSITION)
        return [Earlier(UUID(sandbox_id), *facts) for sandbox_id, *facts in found]

    def stop_reason(self) -> Reason | None:
        """Why the run is stopping, if by now it is."""
        stopping, reason, out_of_time = self._run(_STOP_REASON)
        if reason:
            return Reason.model_validate_json(reason)
        if stopping:
            return outcomes.STOPPED
        return outcomes.PERMISSION_ENDED if out_of_time else None

    def _run(
        self, statement: LiteralString, *, durable: bool = False, **values: Any
    ) -> tuple[Any, ...]:
        held = {"id": self._lease.attempt_id, "token": self._lease.token}
        rows = statements.run(
            statement, held | values, tenant=self.organisation_id, durable=durable
        )
        if not rows:
            raise LeaseLost
        return rows[0]
