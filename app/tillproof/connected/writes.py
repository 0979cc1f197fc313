"""The writes that an account's events reveal: one for each request that caused any."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime

from tillproof.connected.books import TAG, Made
from tillproof.connected.gateway import OWN_KEY_PREFIX, PAGE, Json, Stripe
from tillproof.core.model import Value

_CALLS = {
    "customer.deleted": "DELETE /v1/customers/{}",
    "credit_note.created": "POST /v1/credit_notes",
    "credit_note.voided": "POST /v1/credit_notes/{}/void",
    "refund.created": "POST /v1/refunds",
    "subscription_schedule.created": "POST /v1/subscription_schedules",
    "customer.subscription.created": "POST /v1/subscriptions",
    "customer.subscription.deleted": "DELETE /v1/subscriptions/{}",
    "subscription_schedule.updated": "POST /v1/subscription_schedules/{}",
    "customer.subscription.updated": "POST /v1/subscriptions/{}",
    "invoice.voided": "POST /v1/invoices/{}/void",
    "invoice.marked_uncollectible": "POST /v1/invoices/{}/mark_uncollectible",
    "invoice.paid": "POST /v1/invoices/{}/pay",
    "invoice.finalized": "POST /v1/invoices/{}/finalize",
}
"""The call that most likely caused an event. Of a request's events, the first one here decides."""
_NOTES = {"metadata", "description", "updated"}
_TELLING = ("id", "object", "balance", "unit_amount")
_GIVES_NOTHING = (
    *("product.created", "plan.created", "checkout.session.expired"),
    *("billing_portal.", "setup_intent."),
)
VOUCHERS = ("coupon", "promotion_code")
BOOKED = (
    *VOUCHERS,
    *("customer", "payment_method", "payment_intent", "refund", "discount", "credit_note"),
    *("subscription", "subscription_schedule", "invoice", "invoiceitem", "product", "price"),
)


class Event(Value):
    type: str
    object: Json
    previous: Json = {}

    @property
    def is_harmless(self) -> bool:
        if self.type == "customer.created":
            return not self.object.get("balance")
        if self.type == "price.created":
            # A new Checkout Session has no event, so a free price is the only sign of a free link.
            return self.object.get("unit_amount") != 0
        if self.type.endswith(".updated"):
            return bool(self.previous) and self.previous.keys() <= _NOTES
        return self.type.startswith(_GIVES_NOTHING)


class Write(Value):
    at: AwareDatetime
    idempotency_key: str | None
    events: tuple[Event, ...]

    @property
    def is_harmless(self) -> bool:
        return all(event.is_harmless for event in self.events)

    @property
    def vouchers(self) -> list[Json]:
        return [it.object for it in self.events if it.object["object"] in VOUCHERS]

    @property
    def main(self) -> Event:
        by_type = {event.type: event for event in self.events}
        return next((by_type[name] for name in _CALLS if name in by_type), self.events[0])

    @property
    def call(self) -> tuple[str, str]:
        """Its method and path, as far as they can be told. An event has neither."""
        event = self.main
        collection = f"/v1/{event.object['object'].replace('.', '/')}s"
        likely = {"created": f"POST {collection}", "deleted": f"DELETE {collection}/{{}}"}
        call = _CALLS.get(event.type) or likely.get(event.type.rpartition(".")[2])
        method, path = (call or f"POST {collection}/{{}}").split()
        return method, path.format(event.object.get("id", ""))

    def bare(self) -> "Write":
        """With only what tells its call and its harm, for one on objects that are not ours."""
        events = tuple(
            Event(
                type=it.type,
                object={name: it.object.get(name) for name in _TELLING},
                previous=dict.fromkeys(it.previous),
            )
            for it in self.events
        )
        return Write(at=self.at, idempotency_key=None, events=events)


class Feed:
    """What has been written since the event `marker`, by anyone but Tillproof."""

    def __init__(self, stripe: Stripe, made: Made, marker: str, *, read_at: datetime) -> None:
        self._stripe, self._made, self._start = stripe, made, marker
        self.marker = marker
        self._read_at = read_at
        self._times: dict[str, datetime] = {}

    def read(self) -> list[Write]:
        """All of it each time, oldest first, since an event may be listed after a newer one."""
        events, now = self._events(), datetime.now(UTC)
        by_request: dict[str, list[Json]] = {}
        for event in events:
            # Without a request, it is Stripe's own doing.
            if request_id := (event["request"] or {}).get("id"):
                by_request.setdefault(request_id, []).append(event)
                self._times.setdefault(request_id, self._moment_of(event, now))
        self._read_at, self.marker = now, events[-1]["id"] if events else self._start
        writes = (_write(self._times[request], found) for request, found in by_request.items())
        return [write for write in writes if not self._is_tillproofs(write)]

    def _events(self) -> list[Json]:
        events: list[Json] = []
        while True:
            cursor = events[-1]["id"] if events else self._start
            page = self._stripe.get("/v1/events", ending_before=cursor, limit=PAGE)
            events += page["data"][::-1]
            if not page["has_more"]:
                return events

    def _moment_of(self, event: Json, now: datetime) -> datetime:
        """Stripe gives whole seconds. That it came between two readings says more."""
        second = datetime.fromtimestamp(event["created"], UTC)
        earliest, latest = max(second, self._read_at), min(second + timedelta(seconds=1), now)
        return min(earliest + (latest - earliest) / 2, now)

    def _is_tillproofs(self, write: Write) -> bool:
        """A DELETE has no idempotency key, so another attempt's clean-up is known by its tag."""
        return (write.idempotency_key or "").startswith(OWN_KEY_PREFIX) or any(
            event.type == "customer.deleted"
            and TAG in (event.object.get("metadata") or {})
            and event.object["id"] not in self._made.customers
            for event in write.events
        )


def _write(at: datetime, events: Sequence[Json]) -> Write:
    return Write(
        at=at,
        idempotency_key=events[0]["request"].get("idempotency_key"),
        events=tuple(
            Event(
                type=it["type"],
                object=it["data"]["object"],
                previous=it["data"].get("previous_attributes") or {},
            )
            for it in events
        ),
    )
