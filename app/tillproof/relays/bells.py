"""Wakes whoever waits, in any process, through one listening connection for all of them.

A ring says only that it is worth looking. One that is lost costs the time to the next look.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

import psycopg
from psycopg import sql
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.infra.database import ASSUME_RUNTIME_ROLE, CONNECT_TIMEOUT_SECONDS
from tillproof.infra.settings import settings

_RECONNECT_SECONDS = 1
_PING_SECONDS = 30

log = logging.getLogger(__name__)


class Bell:
    def __init__(self, channel: str) -> None:
        self.channel = channel
        self._waiting: dict[str, list[Callable[[], object]]] = {}
        self._lock = threading.Lock()
        self._started = False

    def ring(self, session: Session, about: UUID) -> None:
        """It is heard once the session commits."""
        session.execute(select(func.pg_notify(self.channel, str(about))))

    @contextmanager
    def waking(self, about: UUID, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake`, from another thread, at each ring until the block ends."""
        key = str(about)
        with self._lock:
            self._waiting.setdefault(key, []).append(wake)
            if not self._started:
                threading.Thread(target=self._keep, name=self.channel, daemon=True).start()
                self._started = True
        try:
            yield
        finally:
            with self._lock:
                self._waiting[key].remove(wake)
                if not self._waiting[key]:
                    del self._waiting[key]

    def _keep(self) -> None:
        url = settings().database_url.get_secret_value()
        while True:
            try:
                with psycopg.connect(
                    url, autocommit=True, connect_timeout=CONNECT_TIMEOUT_SECONDS
                ) as connection:
                    self._listen(connection)
            except psycopg.Error as error:
                with self._lock:
                    if not self._waiting:
                        # Whoever waits next starts another.
                        self._started = False
                        return
                log.warning("Relays are slow without a listening connection: %s", error)
            time.sleep(_RECONNECT_SECONDS)

    def _listen(self, connection: psycopg.Connection) -> None:
        connection.execute(ASSUME_RUNTIME_ROLE)
        connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(self.channel)))
        # Any of them may have been rung for while nobody listened.
        self._wake(None)
        while True:
            for heard in connection.notifies(timeout=_PING_SECONDS):
                self._wake(heard.payload)
            connection.execute("SELECT")

    def _wake(self, only: str | None) -> None:
        with self._lock:
            for key in self._waiting if only is None else [only]:
                for wake in self._waiting.get(key, ()):
                    wake()


NEW_CALL = Bell("relay_new_call")
"""Rung with a run's id, for its relay's poll."""
NEW_ANSWER = Bell("relay_new_answer")
"""Rung with a call's id, for the worker that made it."""
