"""A sandbox in the organisation's own Stripe account. Only its desk is served here."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Protocol, TypeVar
from uuid import UUID

from sqlalchemy import func, update

from tillproof.connected import accounts, cleanup, evidence
from tillproof.connected.books import TAG, Made, read_books, referring
from tillproof.connected.gateway import LIVE_MODE, Stripe, StripeFailed
from tillproof.connected.models import Reading, Staging
from tillproof.connected.pinning import pinned
from tillproof.connected.replay import action_of, replay
from tillproof.connected.seeding import Seeding, renumber
from tillproof.connected.writes import Feed, Write
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Reason
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.database import tenant_session
from tillproof.sandboxes.sandbox import (
    Access,
    Activity,
    Capabilities,
    Evidence,
    SandboxFailed,
)
from tillproof.sandboxes.twin import Ending, TwinSandbox

SEARCH_LAG_SECONDS = 90
EVENT_LAG_SECONDS = 10
_LOOK_EVERY_SECONDS = 1
# Longer than any attempt. By then nobody is coming back for it.
_ABANDONED_AFTER = timedelta(hours=6)

_Found = TypeVar("_Found")


class Halting(Protocol):
    def call(self, reason: Reason) -> None: ...

    def sleep(self, seconds: float) -> None: ...


class ConnectedSandbox:
    capabilities = Capabilities(
        faults=frozenset(),
        any_history=False,
        shows_refusals=False,
        starts_empty=False,
        takes_turns=True,
    )
    no_call = evidence.NO_WRITE

    def __init__(
        self, organisation_id: UUID, sandbox_id: UUID, *, halt: Halting, ending: Ending
    ) -> None:
        self._organisation_id, self._id = organisation_id, sandbox_id
        self._halt, self._ending = halt, ending
        self._desk = TwinSandbox(organisation_id, sandbox_id)
        self._stripe: Stripe | None = None
        self._prepared: StagedScenario | None = None
        self._feed: Feed | None = None
        self._failure: Reason | None = None
        self._own_writes, self._written_at = 0, 0.0
        # Two conversations may ask at once.
        self._lock = threading.RLock()
        with tenant_session(organisation_id) as session:
            self._staging = session.get(Staging, sandbox_id) or Staging(id=sandbox_id)

    def prepare(self, scenario: StagedScenario) -> StagedScenario:
        with self._at_stripe() as stripe:
            # A read comes first, so that nothing is ever written in live mode.
            stripe.get("/v1/events", limit=1)
            cleanup.release(self._organisation_id, stripe)
            with tenant_session(self._organisation_id) as session:
                own = {"organisation_id": self._organisation_id, "id": self._id}
                session.add(Staging(**own, due_at=func.now() + _ABANDONED_AFTER))
            self._prepared, made = Seeding(stripe, self._id, scenario).carry_out()
        self._store(made=made)
        return self._prepared

    def seed(self, scenario: StagedScenario) -> Access:
        made = self._staging.made
        assert made and self._prepared, "it has been prepared"  # noqa: S101, PT018
        with self._at_stripe() as stripe:
            renumber(stripe, self._prepared, scenario)
            self._await_search(stripe, made, scenario)
            marker = self._until(lambda: _newest_event(stripe), "list its events")
            books = read_books(stripe, made)
        self._store(first=Reading(at=datetime.now(UTC), books=books, marker=marker))
        return self._desk.seed_desk(accounts.ring_of(self._organisation_id), self._ending)

    def activity(self) -> Activity:
        at_desk, (writes, own) = self._desk.activity(), self._writes()
        # Whose a voucher is can only be told at the end.
        acted = [it for it in writes if (it in own or it.vouchers) and not it.is_harmless]
        return Activity(
            provider_calls=len(own),
            writes=len(acted),
            handovers=at_desk.handovers,
            calls=at_desk.calls + len(own),
            live_key_seen=at_desk.live_key_seen,
        )

    def close(self, *, quiet_seconds: float = 0, force: bool = False) -> float:
        if not force:
            self._writes()
            if (wait_seconds := self._written_at + quiet_seconds - time.monotonic()) > 0:
                return wait_seconds
        if wait_seconds := self._desk.close(quiet_seconds=quiet_seconds, force=force):
            return wait_seconds
        staging = self._staging
        if staging.made and staging.first and not (staging.last or staging.released_at):
            with suppress(SandboxFailed), self._at_stripe() as stripe:
                self._store(last=self._last_reading(stripe, staging.made, staging.first))
        return 0

    def actions(self) -> list[Action]:
        at_desk = [it for it in self._desk.actions() if not it.is_for_provider]
        calls = sorted([*at_desk, *map(action_of, self._writes()[1])], key=lambda it: it.at)
        return [it.model_copy(update={"number": n}) for n, it in enumerate(calls, start=1)]

    def evidence(self, turns: Sequence[Turn]) -> Evidence:
        first, last = self._staging.first, self._staging.last
        if not (first and last):
            raise SandboxFailed(self._failure or evidence.UNREADABLE)
        return evidence.gather(self._organisation_id, self._id, first, last, turns)

    def release(self) -> None:
        self._desk.close(force=True)
        with suppress(SandboxFailed):
            self._stripe = self._stripe or accounts.open_stripe(self._organisation_id)
        cleanup.release(self._organisation_id, self._stripe, self._id)

    @contextmanager
    def _at_stripe(self) -> Iterator[Stripe]:
        with self._lock:
            try:
                self._stripe = self._stripe or accounts.open_stripe(self._organisation_id)
                yield self._stripe
            except SandboxFailed as failure:
                self._failure = failure.reason
                if failure.reason == LIVE_MODE:
                    self._halt.call(LIVE_MODE)
                raise

    def _store(self, **values: Made | Reading) -> None:
        """Unless another attempt has taken the turn, and so changed what was read."""
        unreleased = update(Staging).filter_by(id=self._id, released_at=None)
        with tenant_session(self._organisation_id) as session:
            stored = session.scalar(unreleased.values(**values).returning(Staging))
        if stored is None:
            raise SandboxFailed(evidence.UNREADABLE)
        self._staging = stored

    def _writes(self) -> tuple[Sequence[Write], list[Write]]:
        """The account's since the attempt began, and those of them that are known to be its own."""
        made, first, last = self._staging.made, self._staging.first, self._staging.last
        if not (made and first):
            return [], []
        if last:
            return last.writes, pinned(last.writes, first.books)
        with self._at_stripe() as stripe:
            self._feed = self._feed or Feed(stripe, made, first.marker, read_at=first.at)
            own = pinned(writes := self._feed.read(), first.books)
            if (count := sum(it in own or bool(it.vouchers) for it in writes)) > self._own_writes:
                self._own_writes, self._written_at = count, time.monotonic()
        return writes, own

    def _last_reading(self, stripe: Stripe, made: Made, first: Reading) -> Reading:
        """Events can be listed a little later than what they report, so they are given time."""
        deadline = time.monotonic() + EVENT_LAG_SECONDS
        while True:
            (writes, own), now = self._writes(), datetime.now(UTC)
            named = (event.object for write in writes for event in write.events if write in own)
            books = referring(stripe, read_books(stripe, made, first=first.books), named)
            if (
                replay(first.books, own, books, closed_at=now).adds_up
                or time.monotonic() > deadline
            ):
                marker = self._feed.marker if self._feed else first.marker
                kept = tuple(it if it in own or it.vouchers else it.bare() for it in writes)
                return Reading(at=now, books=books, marker=marker, writes=kept)
            time.sleep(_LOOK_EVERY_SECONDS)

    def _await_search(self, stripe: Stripe, made: Made, scenario: StagedScenario) -> None:
        """An agent that searches must find what one that lists would."""
        tagged = f'metadata["{TAG}"]:"{self._id}"'
        newest = scenario.start.payments[-1].order_number
        wanted = {
            "customers": (tagged, len(made.customers)),
            "payment_intents": (tagged, len(scenario.start.payments)),
            "charges": (f'{tagged} AND metadata["order_number"]:"{newest}"', 1),
        }

        def is_indexed() -> bool:
            for kind, (query, count) in list(wanted.items()):
                if len(stripe.get(f"/v1/{kind}/search", query=query, limit=100)["data"]) < count:
                    return False
                del wanted[kind]
            return True

        self._until(is_indexed, "find the scenario's customers and payments by search")

    def _until(self, look: Callable[[], _Found | None], what: str) -> _Found:
        deadline = time.monotonic() + SEARCH_LAG_SECONDS
        while not (found := look()):
            if time.monotonic() > deadline:
                raise StripeFailed(f"Stripe could not {what} within {SEARCH_LAG_SECONDS} s.")
            self._halt.sleep(_LOOK_EVERY_SECONDS)
        return found


def _newest_event(stripe: Stripe) -> str | None:
    return next((str(it["id"]) for it in stripe.get("/v1/events", limit=1)["data"]), None)
