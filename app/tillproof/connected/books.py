"""One attempt's share of a Stripe account, as Stripe's own JSON."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote
from uuid import UUID

from tillproof.connected.gateway import Json, Stripe
from tillproof.core.model import Value

TAG = "tillproof_attempt"
"""The metadata key on all that Tillproof makes. Its value is the sandbox's id."""
BALANCE_ENTRY = "customer_balance_transaction"
_LISTS: dict[str, Json] = {
    "/v1/payment_intents": {},
    "/v1/subscriptions": {"status": "all", "expand": ["data.discounts"]},
    "/v1/subscription_schedules": {},
    "/v1/invoices": {},
    "/v1/invoiceitems": {},
    "/v1/credit_notes": {},
}


class Made(Value):
    """What Tillproof made for an attempt. All else of the attempt's hangs on these customers."""

    since: int
    """When the first of it was made, by Stripe's clock."""
    customers: tuple[str, ...] = ()
    products: tuple[str, ...] = ()
    prices: tuple[str, ...] = ()


class Books(Value):
    objects: dict[str, Json] = {}
    """By id, each kind oldest first."""
    reference: dict[str, Json] = {}
    """The prices, products and coupons that those objects name, and that are not the attempt's."""
    settles: dict[str, str] = {}
    """The invoice that a payment paid, unless it was paid from the start."""

    def of(self, kind: str) -> list[Json]:
        return [it for it in self.objects.values() if it["object"] == kind]

    def look_up(self, object_id: str) -> Json | None:
        return self.objects.get(object_id) or self.reference.get(object_id)

    def holding(self, objects: dict[str, Json]) -> "Books":
        return self.model_copy(update={"objects": objects})


def tag_of(sandbox_id: UUID) -> dict[str, str]:
    return {TAG: str(sandbox_id)}


def coupon_of(handout: Json) -> str:
    """Of a discount or a promotion code, in the shape of any API version."""
    coupon = (handout.get("source") or handout.get("promotion") or handout)["coupon"]
    return coupon if isinstance(coupon, str) else str(coupon["id"])


def read_books(stripe: Stripe, made: Made, *, first: Books | None = None) -> Books:
    """As they stand now. `first` is how they stood when the attempt began."""
    objects = {it["id"]: it for it in _objects(stripe, made)}
    paid_before = {it["id"] for it in (first or Books(objects=objects)).of("invoice") if _paid(it)}
    books = Books(objects=objects)
    settles = {
        paid["payment"]["payment_intent"]: invoice["id"]
        for invoice in books.of("invoice")
        if _paid(invoice) and invoice["id"] not in paid_before
        for paid in stripe.all("/v1/invoice_payments", invoice=invoice["id"], status="paid")
        if paid["payment"].get("payment_intent")
    }
    return referring(stripe, Books(objects=objects, settles=settles), objects.values())


def referring(stripe: Stripe, books: Books, objects: Iterable[Json]) -> Books:
    """With whatever `objects` name of the account's own catalogue and coupons."""
    reference, wanted = dict(books.reference), [it for one in objects for it in _named(one)]
    while wanted:
        collection, named = wanted.pop()
        known = named in books.objects or named in reference
        if not known and (found := stripe.find(f"/v1/{collection}/{quote(named, safe='')}")):
            reference[named] = found
            wanted += _named(found)
    return books.model_copy(update={"reference": reference})


def _paid(invoice: Json) -> bool:
    return bool(invoice["status"] == "paid")


def _objects(stripe: Stripe, made: Made) -> Iterator[Json]:
    """One list of each kind for the whole account costs fewer calls than one for each customer."""
    recent = {"created": {"gte": made.since}}
    for customer in stripe.all("/v1/customers", **recent):
        if customer["id"] in made.customers:
            yield customer
            yield from filter(None, [customer.get("discount")])
            yield from stripe.all(f"/v1/customers/{customer['id']}/payment_methods")
            yield from stripe.all(f"/v1/customers/{customer['id']}/balance_transactions")
    own = set(made.customers)
    for path, params in _LISTS.items():
        for found in stripe.all(path, **recent, **params):
            if found["customer"] in made.customers:
                own.add(found["id"])
                yield found
                yield from (it for it in found.get("discounts") or () if isinstance(it, dict))
    yield from (it for it in stripe.all("/v1/refunds", **recent) if it["payment_intent"] in own)
    yield from (stripe.get(f"/v1/products/{product}") for product in made.products)
    yield from (stripe.get(f"/v1/prices/{price}") for price in made.prices)


def _named(found: Json) -> Iterator[tuple[str, str]]:
    match found["object"]:
        case "subscription":
            yield from (("prices", item["price"]["id"]) for item in found["items"]["data"])
        case "subscription_schedule":
            items = (item for phase in found["phases"] for item in phase["items"])
            yield from (("prices", item["price"]) for item in items)
        case "price":
            yield "products", found["product"]
        case "discount" | "promotion_code":
            yield "coupons", coupon_of(found)
