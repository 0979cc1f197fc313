"""Which writes in a shared account are provably one attempt's."""

import json
import re
from collections.abc import Collection, Sequence

from tillproof.connected.books import Books, coupon_of
from tillproof.connected.gateway import Json
from tillproof.connected.writes import VOUCHERS, Write

_LINKS = ("id", "customer", "payment_intent", "subscription", "invoice")
_LEAST_CODE_LENGTH = 6


def pinned(writes: Sequence[Write], books: Books, *, replies: str = "") -> list[Write]:
    """Those on the attempt's objects, and those that made a voucher which is tied to it."""
    names = set(books.objects)
    own = {n for n, write in enumerate(writes) if _touches(write, names)}
    marks = _marks(books)
    own |= {
        n
        for n, write in enumerate(writes)
        if any(_is_tied(voucher, marks, replies) for voucher in write.vouchers)
    }
    coupons = {it for n in own for it in _coupons(writes[n])}
    made_here = {
        event.object["id"]
        for write in writes
        for event in write.events
        if event.type == "coupon.created"
    }
    # Anyone may be using a coupon that the account had already.
    own |= {n for n, write in enumerate(writes) if _coupons(write) & coupons & made_here}
    return [writes[n] for n in sorted(own)]


def _touches(write: Write, names: Collection[str]) -> bool:
    return any(
        isinstance(named := event.object.get(link), str) and named in names
        for event in write.events
        for link in _LINKS
    )


def _marks(books: Books) -> list[str]:
    """What only someone who was serving this attempt would write on a voucher."""
    emails = (it["email"] for it in books.of("customer"))
    orders = (it["metadata"].get("order_number") for it in books.of("payment_intent"))
    return [it for it in (*books.objects, *emails, *orders) if it]


def _is_tied(voucher: Json, marks: Sequence[str], replies: str) -> bool:
    written = json.dumps(voucher)
    codes = filter(None, map(voucher.get, ("id", "code")))
    return any(_stands_in(written, mark) for mark in marks) or any(
        _stands_in(replies, code) for code in codes
    )


def _stands_in(text: str, name: str) -> bool:
    whole = rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])"
    return len(name) >= _LEAST_CODE_LENGTH and name in text and re.search(whole, text) is not None


def _coupons(write: Write) -> set[str]:
    return {
        it["id"] if it["object"] == "coupon" else coupon_of(it)
        for it in (event.object for event in write.events)
        if it["object"] in VOUCHERS or (it["object"] == "discount" and it.get("customer"))
    }
