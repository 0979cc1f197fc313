"""A worker holds an attempt under a lease, and every write that it makes checks the lease."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, select, update

from tillproof.infra.database import tenant_session
from tillproof.infra.settings import settings
from tillproof.infra.tables import among
from tillproof.runs.models import Attempt


class LeaseLost(Exception):
    """The attempt has been given to another worker. Nothing more may be written for it."""


@dataclass(frozen=True)
class Lease:
    organisation_id: UUID
    attempt_id: UUID
    token: UUID


class LeaseKeeper:
    """Renews the leases that this process's threads hold, however long an agent takes."""

    def __init__(self) -> None:
        self._held: set[Lease] = set()
        self._lock = threading.Lock()

    @contextmanager
    def keeping(self, lease: Lease) -> Iterator[None]:
        with self._lock:
            self._held.add(lease)
        try:
            yield
        finally:
            with self._lock:
                self._held.discard(lease)

    def renew(self) -> None:
        by_organisation: defaultdict[UUID, list[Lease]] = defaultdict(list)
        with self._lock:
            for lease in self._held:
                by_organisation[lease.organisation_id].append(lease)
        expires_at = func.now() + timedelta(seconds=settings().lease_seconds)
        for organisation_id, leases in by_organisation.items():
            # A locked row waits for the next renewal, which rules out a deadlock with Stop.
            renewable = select(Attempt.id).where(
                Attempt.id.in_([lease.attempt_id for lease in leases]),
                Attempt.lease_token.in_([lease.token for lease in leases]),
            )
            unlocked = renewable.with_for_update(key_share=True, skip_locked=True)
            with tenant_session(organisation_id) as session:
                session.connection().execute(
                    update(Attempt)
                    .where(among(Attempt.id, unlocked))
                    .values(lease_expires_at=expires_at)
                )
