"""The time at which a call happens: that of a test clock, if it concerns something on one."""

from typing import Any

from tillproof.core.twin import kinds
from tillproof.core.twin.account import Account
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.kinds import Kind

_OWNED: tuple[Kind[Any], ...] = (
    kinds.SUBSCRIPTION,
    kinds.SCHEDULE,
    kinds.INVOICE,
    kinds.INVOICE_ITEM,
)
_NAMING = ("customer", "from_subscription", "invoice", "schedule", "subscription", "test_clock")


def time_of_call(account: Account, incoming: Incoming) -> int:
    if account.clocks:
        for name in (*incoming.path.split("/")[3:5], *map(incoming.form.params.get, _NAMING)):
            if clock := kinds.CLOCK.find(account, _clock_id(account, name)):
                return clock.frozen_time
    return int(incoming.at.timestamp())


def _clock_id(account: Account, name: object) -> object:
    if item := kinds.SUBSCRIPTION_ITEM.find(account, name):
        name = item.subscription
    if note := kinds.CREDIT_NOTE.find(account, name):
        name = note.invoice
    for kind in _OWNED:
        if owned := kind.find(account, name):
            name = owned.customer
    customer = kinds.CUSTOMER.find(account, name)
    return customer.clock if customer else name
