"""A sandbox on the built-in twin, as a worker sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, LiteralString
from uuid import UUID

from tillproof.core import twin
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.ledger import Ledger
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra import statements
from tillproof.infra.secrets import digest, new_key
from tillproof.infra.settings import settings
from tillproof.sandboxes.sandbox import (
    DESK_ONLY,
    KEY_PREFIX,
    Access,
    Activity,
    Capabilities,
    Evidence,
    Snapshot,
)

NO_CALL = Reason(
    code=ReasonCode.AGENT_NOT_WIRED,
    message="The agent replied, but made no Stripe call to its sandbox. Likely causes: it uses "
    "its own Stripe key or address instead of sandbox.api_key and sandbox.api_base from each "
    "turn; it cannot reach that address; or it has no tool for this request.",
)
_LEAST_WAIT_SECONDS = 0.02

_SEED = """
    INSERT INTO sandboxes (organisation_id, id, key_hash, state, first_ledger)
    VALUES (%(tenant)s, %(id)s, %(key_hash)s, %(state)s, %(first_ledger)s) RETURNING id
"""
_SEED_ON_RING = """
    INSERT INTO sandboxes
        (organisation_id, id, key_hash, state, first_ledger, key_ring_id, rest, left_working)
    VALUES (%(tenant)s, %(id)s, %(key_hash)s, %(state)s, %(first_ledger)s, %(ring)s, %(rest)s,
        %(left_working)s);
    SELECT add_sandbox_names(%(tenant)s, %(id)s, %(names)s)
"""
_ACTIVITY = """
    SELECT provider_calls, writes, handovers, calls, live_key_seen FROM sandboxes WHERE id = %(id)s
"""
# Gives a row, with the seconds still to wait, only if the sandbox remains open.
_CLOSE = """
    WITH closed AS (
        UPDATE sandboxes SET closed_at = clock_timestamp()
        WHERE id = %(id)s AND closed_at IS NULL AND (
            %(force)s OR clock_timestamp() - greatest(active_at, busy_until)
                >= make_interval(secs => %(quiet_seconds)s)
        ) RETURNING id
    )
    SELECT %(quiet_seconds)s
        - extract(epoch FROM clock_timestamp() - greatest(active_at, busy_until))::float
    FROM sandboxes WHERE id = %(id)s AND closed_at IS NULL AND NOT EXISTS (SELECT FROM closed)
"""
_EVIDENCE = """
    SELECT first_ledger, state, numbers, texts FROM sandboxes, (
        SELECT array_agg(number ORDER BY number), array_agg(action ORDER BY number)
        FROM actions WHERE sandbox_id = %(id)s
    ) AS done (numbers, texts) WHERE id = %(id)s AND holds_state
"""
_ACTIONS = "SELECT number, action FROM actions WHERE sandbox_id = %(id)s ORDER BY number"


@dataclass(frozen=True, kw_only=True)
class Ending:
    """What a closed sandbox means for the next one on its ring."""

    left_working: bool
    rest_seconds: float


@dataclass(frozen=True)
class OnRing:
    id: UUID
    api_key: str
    ending: Ending
    """Stands until it is replaced."""


class TwinSandbox:
    capabilities = Capabilities()
    no_call = NO_CALL

    def __init__(self, organisation_id: UUID, sandbox_id: UUID, ring: OnRing | None = None) -> None:
        self._organisation_id = organisation_id
        self._id = sandbox_id
        self._ring = ring

    def prepare(self, scenario: StagedScenario) -> StagedScenario:
        return scenario

    def seed(self, scenario: StagedScenario) -> Access:
        key = new_key(KEY_PREFIX, self._organisation_id)
        state = twin.seed(scenario.start, scenario.faults)
        first_ledger = twin.ledger_of(state).model_dump_json()
        row = {"key_hash": digest(key), "state": state, "first_ledger": first_ledger}
        if ring := self._ring:
            names = list(twin.ids_of(state) | twin.other_names_of(scenario.start))
            self._run(_SEED_ON_RING, **row, **_place(ring.id, ring.ending), names=names)
        else:
            self._run(_SEED, **row)
        return Access(api_base=settings().sandbox_base, api_key=ring.api_key if ring else key)

    def seed_desk(self, ring_id: UUID, ending: Ending) -> Access:
        """In place of `seed`, for an attempt whose account is elsewhere."""
        key = new_key(KEY_PREFIX, self._organisation_id)
        row = {"key_hash": digest(key), "state": DESK_ONLY, "first_ledger": "{}"}
        self._run(_SEED_ON_RING, **row, **_place(ring_id, ending), names=[])
        return Access(api_base=settings().sandbox_base, api_key=key)

    def activity(self) -> Activity:
        return Activity(*self._run(_ACTIVITY)[0])

    def close(self, *, quiet_seconds: float = 0, force: bool = False) -> float:
        still_open = self._run(_CLOSE, quiet_seconds=float(quiet_seconds), force=force)
        return max(float(still_open[0][0]), _LEAST_WAIT_SECONDS) if still_open else 0

    def actions(self) -> list[Action]:
        return [_action(number, text) for number, text in self._run(_ACTIONS)]

    def evidence(self, turns: Sequence[Turn]) -> Evidence | None:
        for first, state, numbers, texts in self._run(_EVIDENCE):
            actions = map(_action, numbers or (), texts or ())
            return Evidence(
                snapshot=Snapshot(Ledger.model_validate_json(first), twin.ledger_of(state)),
                actions=[action for action in actions if action.outcome is not Outcome.LATE],
            )
        return None

    def release(self) -> None:
        """The sweeper drops its account, once a late write has become unlikely."""

    def _run(self, statement: LiteralString, **values: Any) -> list[tuple[Any, ...]]:
        return statements.run(statement, {"id": self._id, **values}, tenant=self._organisation_id)


def _action(number: int, text: str) -> Action:
    return Action.model_validate_json(text).model_copy(update={"number": number})


def _place(ring_id: UUID, ending: Ending) -> dict[str, object]:
    rest = timedelta(seconds=ending.rest_seconds)
    return {"ring": ring_id, "rest": rest, "left_working": ending.left_working}
