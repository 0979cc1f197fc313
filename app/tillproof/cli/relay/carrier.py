"""The relay's threads: one polls for calls, one posts answers, and each call has its own."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from http.cookiejar import CookieJar

from tillproof.cli.relay.exchange import Exchange
from tillproof.cli.relay.outbox import Outbox
from tillproof.cli.relay.routes import Routes
from tillproof.cli.relay.server import Json, Over, RelayError, Server

_GOODBYE_SECONDS = 1


class Relay:
    def __init__(self, server: Server, routes: Routes) -> None:
        self._server, self._routes, self._outbox = server, routes, Outbox()
        self._cookies: defaultdict[str, CookieJar] = defaultdict(CookieJar)
        self._exchanges: dict[str, Exchange] = {}
        self._polled = self._received = 0
        self._lock, self._over = threading.Lock(), threading.Event()
        self._error: RelayError | None = None

    def check(self) -> None:
        """Raise RelayError if the relay has had to give up."""
        if self._error:
            raise self._error

    def start(self) -> None:
        self._spawn(self._fetch_calls)
        self._spawn(self._post_answers)

    def leave(self) -> None:
        """Hang up on the agent, and tell the server if that can be done within a second."""
        self._end()
        self._spawn(self._say_goodbye).join(_GOODBYE_SECONDS)

    def _fetch_calls(self) -> None:
        with self._server.link(self._over) as link:
            while True:
                link.pace()
                found = link.insist("/polls", self._next_poll)
                self._received = self._polled
                if found["finished"]:
                    return self._end()
                self._take(found["calls"], awaited=set(found["awaited"]))

    def _next_poll(self) -> Json:
        self._polled += 1
        return {"number": self._polled, "received": self._received}

    def _take(self, calls: list[Json], *, awaited: set[str]) -> None:
        with self._lock:
            if self._over.is_set():
                return
            for call_id in self._exchanges.keys() - awaited:
                self._exchanges.pop(call_id).hang_up()
            for call in calls:
                cookies = self._cookies[call["conversation"]]
                exchange = Exchange(call, routes=self._routes, cookies=cookies, outbox=self._outbox)
                self._exchanges[call["id"]] = exchange
                self._spawn(exchange.carry_out)

    def _post_answers(self) -> None:
        with self._server.link(self._over) as link:
            while True:
                self._outbox.wait()
                link.pace()
                link.insist("/answers", partial(dict, pieces=self._outbox.take()))

    def _say_goodbye(self) -> None:
        with self._server.link(self._over) as link:
            link.mention("/leave")

    def _spawn(self, job: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                job()
            except Over:
                return
            except RelayError as error:
                self._end(error)
            except Exception as error:  # noqa: BLE001 (`check` reports it)
                self._end(RelayError(f"The relay failed with {type(error).__name__}: {error}"))

        # A daemon, so that a request which is still under way never keeps the command running.
        thread = threading.Thread(target=guarded, name="relay", daemon=True)
        thread.start()
        return thread

    def _end(self, error: RelayError | None = None) -> None:
        with self._lock:
            if self._over.is_set():
                return
            self._error = error
            self._over.set()
            for exchange in self._exchanges.values():
                exchange.hang_up()
        self._outbox.close()
