"""The names that tie a call to one sandbox, where several have shared a key.

Only what we made up counts. An agent may choose the same coupon id or idempotency key in every
attempt, so those say nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tillproof.core.starting_data import StartingData
from tillproof.core.twin import kinds
from tillproof.core.twin.calls import Request
from tillproof.core.twin.forms import Raw
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.state import State

_ID = re.compile(r"(?<![A-Za-z0-9])[a-z]{2,6}_(?:[A-Za-z0-9]{24}|[A-Za-z0-9]{14})(?![A-Za-z0-9])")
_EMAIL = re.compile(r"(?<![a-z])[a-z]{1,20}\.[a-z]{1,20}\.[0-9]{8}@example\.com", re.IGNORECASE)
_ORDER_NUMBER = re.compile(r"ORD-[0-9]{8}(?![0-9])", re.IGNORECASE)
_NOTES = {"comment", "description", "memo", "metadata", "name", "reason"}
_MAX_NAMES = 200
# Not vouchers: a straggler can make one in the open sandbox, and name it in its next call.
_KINDS: tuple[kinds.Kind[Any], ...] = (
    kinds.CUSTOMER,
    kinds.BALANCE_ENTRY,
    kinds.CARD,
    kinds.PAYMENT_INTENT,
    kinds.CHARGE,
    kinds.REFUND,
    kinds.PRODUCT,
    kinds.PRICE,
    kinds.SUBSCRIPTION,
    kinds.SUBSCRIPTION_ITEM,
    kinds.INVOICE,
    kinds.INVOICE_LINE,
    kinds.INVOICE_PAYMENT,
    kinds.INVOICE_ITEM,
    kinds.CREDIT_NOTE,
    kinds.DISCOUNT,
    kinds.SCHEDULE,
    kinds.DISPUTE,
    kinds.CHECKOUT,
)


@dataclass(frozen=True)
class Mentions:
    """What a call may be naming. What it acts on tells more than what its notes speak of."""

    in_path: list[str]
    in_params: list[str]
    in_notes: list[str]

    @property
    def by_weight(self) -> tuple[list[str], ...]:
        return self.in_path, self.in_params, self.in_notes


def mentions(request: Request, *, now: datetime) -> Mentions:
    incoming = Incoming.read(request, now)
    texts = list(_texts(incoming.form.params, noted=False))
    return Mentions(
        in_path=_names_in(incoming.path),
        in_params=_names_in(" ".join(text for text, noted in texts if not noted)),
        in_notes=_names_in(" ".join(text for text, noted in texts if noted)),
    )


def ids_of(state: bytes) -> set[str]:
    account = State.load(state).account
    ids = {kind.id_of(record) for kind in _KINDS for record in kind.records(account)}
    return ids | {derive_id("txn", it) for it in ids if it.startswith(("ch_", "re_"))}


def other_names_of(start: StartingData) -> set[str]:
    """Emails and order numbers, where they are ours and so in no other sandbox."""
    emails = (customer.email for customer in start.customers)
    return set(_names_in(" ".join([*emails, *(it.order_number for it in start.payments)])))


def _names_in(text: str) -> list[str]:
    in_any_case = (it.lower() for form in (_EMAIL, _ORDER_NUMBER) for it in form.findall(text))
    return list(dict.fromkeys([*_ID.findall(text), *in_any_case]))[:_MAX_NAMES]


def _texts(value: Raw, *, noted: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(value, str):
        yield value, noted
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, noted=noted)
    else:
        for key, item in value.items():
            yield from _texts(item, noted=noted or key in _NOTES)
