"""Prorations. As in Stripe's flexible mode, a credit is for what was really billed."""

from tillproof.core.periods import prorated_minor
from tillproof.core.twin.account import by_id
from tillproof.core.twin.plan_records import Item, Subscription
from tillproof.core.twin.records import BilledPeriod, InvoiceItem
from tillproof.core.twin.routes import Call


def add_proration(call: Call, held: Subscription, item: Item, amount_minor: int, at: int) -> None:
    if not amount_minor:
        return
    account = call.account
    price = by_id(account.prices, item.price)
    time = "Unused" if amount_minor < 0 else "Remaining"
    account.invoice_items.append(
        InvoiceItem(
            id=account.new_id("ii"),
            created=call.now,
            description=f"{time} time on {account.name_of(price)}",
            customer=held.customer,
            amount_minor=amount_minor,
            currency=price.currency,
            subscription=held.id,
            proration=True,
            prorates=billed_period(item, amount_minor, at, held.billed_until),
        )
    )


def billed_period(item: Item, amount_minor: int, start: int, end: int) -> BilledPeriod:
    return BilledPeriod(
        item=item.id,
        price=item.price,
        quantity=item.quantity,
        amount_minor=amount_minor,
        start=start,
        end=end,
    )


def _rest_minor(held: Subscription, amount_minor: int, at: int) -> int:
    """What the time from `at` comes to, less any that an early end has given back already."""
    paid_until = held.period_end if held.prorated_minor else held.billed_until
    return prorated_minor(
        amount_minor, seconds_left=paid_until - at, period_seconds=held.cycle_seconds
    )


def credit_unused(call: Call, held: Subscription, item: Item, at: int) -> None:
    add_proration(call, held, item, _rest_minor(held, -item.billed_minor, at), at)
    item.billed_minor = 0


def charge_remaining(call: Call, held: Subscription, item: Item, at: int) -> None:
    item.billed_minor = call.account.cost_minor(item)
    add_proration(call, held, item, _rest_minor(held, item.billed_minor, at), at)


def early_end_minor(held: Subscription, end: int) -> int:
    """The whole credit for stopping at `end`, as a negative amount."""
    billed, unused = sum(item.billed_minor for item in held.items), held.billed_until - end
    # Ending on the period's last second must not be rounded into a credit that fails the agent.
    if billed * unused < held.cycle_seconds:
        return 0
    return prorated_minor(-billed, seconds_left=unused, period_seconds=held.cycle_seconds)


def prorate_end(call: Call, held: Subscription, end: int) -> None:
    """Credit the time after `end`, or charge again for time that an earlier end gave back."""
    owed = early_end_minor(held, end)
    add_proration(call, held, held.items[0], owed - held.prorated_minor, end)
    held.prorated_minor = owed
