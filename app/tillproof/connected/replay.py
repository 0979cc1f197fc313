"""From an attempt's writes to its actions. The books say what changed; events say when."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tillproof.connected.books import BALANCE_ENTRY, Books
from tillproof.connected.gateway import Json
from tillproof.connected.ledger import ledger_of
from tillproof.connected.writes import BOOKED, VOUCHERS, Event, Write
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.effects import Effect, effects_between, failed_refunds
from tillproof.core.evidence.ledger import Ledger
from tillproof.core.grading.matching import identity
from tillproof.sandboxes.sandbox import Snapshot


@dataclass(frozen=True, kw_only=True)
class Replay:
    snapshot: Snapshot
    actions: list[Action]
    adds_up: bool
    """Whether the events account for the books. If not, no action has an effect that they lack."""


def replay(first: Books, writes: Sequence[Write], latest: Books, *, closed_at: datetime) -> Replay:
    """`writes` are the attempt's own. Vouchers belong to no customer, so only they show those."""
    objects = dict(first.objects)
    unplaced = [it for it in latest.of(BALANCE_ENTRY) if it["id"] not in objects]
    ledgers, actions = [ledger_of(latest.holding(objects))], []

    def note(action: Action) -> None:
        ledgers.append(ledger_of(latest.holding(objects)))
        changes = {"effects": effects_between(*ledgers[-2:])}
        actions.append(action.model_copy(update=changes))

    for write in writes:
        for event in write.events:
            _apply(event, objects)
            objects.update((it["id"], it) for it in _entries_behind(event, unplaced))
        note(action_of(write))
    for entry in unplaced:
        # Stripe has no event for a balance in a currency other than the customer's own.
        objects[entry["id"]] = entry
        path = f"/v1/customers/{entry['customer']}/balance_transactions"
        note(Action(at=closed_at, method="POST", path=path, status=200, outcome=Outcome.OK))
    vouchers = {name: it for name, it in objects.items() if it["object"] in VOUCHERS}
    last = ledger_of(latest.holding(latest.objects | vouchers))
    adds_up = not (effects_between(ledgers[-1], last) or effects_between(last, ledgers[-1]))
    lasting = effects_between(ledgers[0], last)
    if not adds_up:
        actions = [_keeping(action, lasting) for action in actions]
    return Replay(
        snapshot=Snapshot(ledgers[0], last),
        actions=[_with_failed_refunds(it, ledgers[0], last) for it in actions],
        adds_up=adds_up,
    )


def action_of(write: Write) -> Action:
    method, path = write.call
    return Action(
        at=write.at,
        method=method,
        path=path,
        idempotency_key=write.idempotency_key,
        status=200,
        response=write.main.object,
        outcome=Outcome.OK,
    )


def _apply(event: Event, objects: dict[str, Json]) -> None:
    kind, object_id = event.object["object"], event.object.get("id", "")
    if kind not in BOOKED or (kind in ("product", "price") and object_id not in objects):
        return
    if event.type.endswith(".deleted") and kind != "subscription":
        objects.pop(object_id, None)
    else:
        objects[object_id] = event.object


def _entries_behind(event: Event, unplaced: list[Json]) -> list[Json]:
    """Take out the balance entries that left the customer's balance as the event shows it."""
    if event.type != "customer.updated" or "balance" not in event.previous:
        return []
    theirs = [it for it in unplaced if it["customer"] == event.object["id"]]
    balances = [it["ending_balance"] for it in theirs]
    if event.object["balance"] not in balances:
        return []
    taken = theirs[: balances.index(event.object["balance"]) + 1]
    unplaced[:] = [it for it in unplaced if it not in taken]
    return taken


def _keeping(action: Action, lasting: Sequence[Effect]) -> Action:
    proven = {identity(effect) for effect in lasting}
    kept = tuple(effect for effect in action.effects if identity(effect) in proven)
    return action.model_copy(update={"effects": kept})


def _with_failed_refunds(action: Action, first: Ledger, last: Ledger) -> Action:
    """A refund that moved no money was still sent."""
    made = action.response.get("id") if isinstance(action.response, dict) else None
    failed = tuple(it for it in failed_refunds(first, last) if it.record == made)
    return action.model_copy(update={"attempted": failed}) if not action.effects else action
