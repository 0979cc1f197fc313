"""Test clocks. Advancing one is over by the time that the call answers."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.billing.cycles import months_after
from tillproof.core.twin.billing.passing_time import run_until
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.listing import listing
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.records import Clock, Invoice
from tillproof.core.twin.resources.customers import delete_customer
from tillproof.core.twin.routes import Call, Deleted, Route, retrieval


def _create(call: Call) -> Clock:
    clock = Clock(id=call.account.new_id("clock"), created=call.real_now, **call.params)
    call.account.clocks.append(clock)
    return clock


def _advance(call: Call) -> Clock:
    account, clock, until = call.account, call.target(kinds.CLOCK), call.params["frozen_time"]
    on_clock = [it for it in account.subscriptions if account.clock_of(it.customer) == clock.id]
    months = [account.interval_of(it.items[0]).months for it in on_clock if not it.ended_at]
    if (
        not clock.frozen_time
        < until
        <= months_after(clock.frozen_time, 2 * min(months, default=12))
    ):
        raise Refusal(
            "A test clock goes forward only, by at most two intervals of its shortest "
            "subscription, or two years if it has none.",
            param="frozen_time",
        )
    for held in on_clock:
        run_until(call, held, until)
    clock.frozen_time = until
    return clock


def _delete(call: Call) -> Deleted:
    """Its customers go with it, and all that was billed to them. Their payments stay."""
    account, clock = call.account, call.target(kinds.CLOCK)
    gone = set()
    for customer in account.customers:
        if customer.clock == clock.id:
            gone.add(delete_customer(call, customer).id)
            customer.clock = None
    billed: list[Subscription | Invoice] = [*account.subscriptions, *account.invoices]
    gone |= {it.id for it in billed if it.customer in gone}
    account.subscriptions = [it for it in account.subscriptions if it.id not in gone]
    account.invoices = [it for it in account.invoices if it.id not in gone]
    account.schedules = [it for it in account.schedules if it.customer not in gone]
    account.invoice_items = [it for it in account.invoice_items if it.customer not in gone]
    account.balance_entries = [it for it in account.balance_entries if it.customer not in gone]
    account.credit_notes = [it for it in account.credit_notes if it.invoice not in gone]
    account.discounts = [it for it in account.discounts if it.subscription not in gone]
    account.clocks.remove(clock)
    return Deleted(clock.id)


_PATH = "/v1/test_helpers/test_clocks"

ROUTES = (
    listing(_PATH, kinds.CLOCK, {}),
    retrieval(f"{_PATH}/*", kinds.CLOCK),
    Route(
        f"POST {_PATH}",
        kinds.CLOCK,
        _create,
        p.Group(
            {"frozen_time": p.timestamp, "name": p.string(300)},
            required="frozen_time",
            lacks="customer",
        ),
    ),
    Route(
        f"POST {_PATH}/*/advance",
        kinds.CLOCK,
        _advance,
        p.Group({"frozen_time": p.timestamp}, required="frozen_time"),
    ),
    Route(f"DELETE {_PATH}/*", kinds.CLOCK, _delete, p.Group({})),
)
