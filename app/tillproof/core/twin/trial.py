"""A trial runs a call on a private copy of the account, before faults decide whether it lands."""

from dataclasses import dataclass

from tillproof.core.evidence.effects import Effect, effects_between, failed_refunds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import Account
from tillproof.core.twin.clock_time import time_of_call
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.history import record_events
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.intents import intended_effects
from tillproof.core.twin.ledger import draw_up
from tillproof.core.twin.older import shapes_in, translate
from tillproof.core.twin.rendering.presenter import Presenter
from tillproof.core.twin.rendering.view import Json
from tillproof.core.twin.router import find_route
from tillproof.core.twin.routes import Call
from tillproof.core.twin.versions import require_known_shapes

_MAX_KEY_LENGTH = 255
_EXPAND = p.Clearable(p.Many(p.text))


@dataclass(frozen=True, kw_only=True)
class Trial:
    account: Account
    """As the call would leave it."""
    body: Json
    refusal: Refusal | None = None
    executed: bool = True
    """False if it failed validation or met a gap. Such a call leaves its key unused."""
    effects: tuple[Effect, ...] = ()
    attempted: tuple[Effect, ...] = ()
    """What it is trying to do, whether or not that would work."""
    failed: tuple[Effect, ...] = ()
    """Refunds that it makes, and that will fail."""

    @property
    def is_gap(self) -> bool:
        return isinstance(self.refusal, Gap)


def run_trial(account: Account, sent: Incoming) -> Trial:
    """What Stripe would make of the call. `account` is left as it is."""
    incoming, translation = translate(account, sent)
    now = time_of_call(account, incoming)
    copy = account if incoming.is_read else account.working_copy()
    executed = False
    try:
        presenter, call = _validate(copy, incoming, now)
        executed = True
        body = presenter.present(presenter.route.handler(call), copy, url=incoming.path, now=now)
    except Refusal as raised:
        refusal = translation.in_old_words(raised)
        return Trial(
            account=account,
            body=refusal.body,
            refusal=refusal,
            executed=executed and not isinstance(refusal, Gap),
            attempted=intended_effects(
                account, incoming.method, incoming.path, incoming.form.params, now
            ),
        )
    for name in translation.withheld:
        del body[name]
    if incoming.is_read or call.previewing:
        return Trial(account=account, body=body)
    before, after = draw_up(account), draw_up(copy)
    effects, failed = effects_between(before, after), failed_refunds(before, after)
    advancing = presenter.route.pattern.endswith("/advance")
    record_events(account, copy, call.real_now, None if advancing else incoming)
    # A refund that is never made has no id, and the next real one will take the one drawn here.
    attempted = tuple(it.model_copy(update={"record": None}) for it in (*effects, *failed))
    return Trial(account=copy, body=body, effects=effects, attempted=attempted, failed=failed)


def _validate(account: Account, incoming: Incoming, now: int) -> tuple[Presenter, Call]:
    route, ids = find_route(incoming.method, incoming.path)
    if incoming.form.problem:
        raise incoming.form.problem
    if len(incoming.heeded_key or "") > _MAX_KEY_LENGTH:
        raise Refusal(f"An idempotency key can have up to {_MAX_KEY_LENGTH} characters.")
    given = dict(incoming.form.params)
    expansions = _EXPAND(given.pop("expand", ""), "expand") or ()
    require_known_shapes(incoming.version, incoming.path, expansions)
    params = route.params(given, "")
    call = Call(account, ids, params, now, int(incoming.at.timestamp()), route.previews)
    return Presenter.plan(route, shapes_in(incoming.version), expansions), call
