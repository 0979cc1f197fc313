"""A sandbox held in memory, with a clock that the test moves."""

import itertools
from datetime import timedelta
from urllib.parse import quote

from tests.twin.shop import NOW, shop
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import effects_between
from tillproof.core.faults import Fault
from tillproof.core.twin import Answer, Pause, Request, execute, ledger_of, seed
from tillproof.core.twin.state import ArmedFault, State

_REQUEST_NUMBERS = itertools.count(1)


def request(call: str, form: str | bytes = "", *, key: str | None = None, **fields) -> Request:
    """A request from `POST /v1/refunds` and a form, as a hand-written client would send it."""
    method, path = call.split(" ", 1)
    data = quote(form, safe="=&%[]").encode() if isinstance(form, str) else form
    return Request(
        id=f"req_{next(_REQUEST_NUMBERS)}",
        method=method,
        path=path,
        idempotency_key=key,
        **{"query" if method in ("GET", "DELETE") else "body": data, **fields},
    )


def brief(effects) -> list[tuple]:
    return [(effect.kind.value, effect.amount_minor) for effect in effects]


class Sandbox:
    def __init__(self, *faults, start=None):
        self.open(*faults, start=start)

    def open(self, *faults, start=None) -> None:
        self.state = self.first_state = seed(start or shop(), faults)
        self.now = NOW
        self.actions: list[Action] = []
        self.hangs_up_on = None
        """A call, as in `POST /v1/refunds`, that the server will run once and leave unanswered."""

    def arm(self, kind, calls, **terms) -> None:
        state = State.load(self.state)
        state.faults.append(ArmedFault(fault=Fault(kind=kind, calls=calls, **terms)))
        self.state = state.dump()

    def wait(self, seconds: float) -> None:
        self.now += timedelta(seconds=seconds)

    def step(self, sent: Request) -> Answer | Pause:
        result = execute(self.state, sent, now=self.now)
        self.state = result.state or self.state
        if isinstance(result, Answer):
            self.actions.append(result.action)
        return result

    def finish(self, sent: Request) -> Answer:
        while isinstance(result := self.step(sent), Pause):
            self.wait(result.seconds)
        return result

    def call(self, call: str, form: str | bytes = "", **fields) -> Action:
        return self.finish(request(call, form, **fields)).action

    @property
    def last(self) -> Action:
        return self.actions[-1]

    @property
    def net_effects(self) -> list[tuple]:
        return brief(effects_between(ledger_of(self.first_state), ledger_of(self.state)))
