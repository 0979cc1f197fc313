"""Objects made through the API, and taken away again as far as Stripe allows."""

from contextlib import ExitStack
from uuid import uuid4

from tests.conformance.target import eventually
from tests.twin.shop import DAY, END_SECONDS

START, HALFWAY, END = END_SECONDS - 30 * DAY, END_SECONDS - 15 * DAY, END_SECONDS
HOUR = 3600
BY_CARD = {
    "payment_method": "pm_card_visa",
    "confirm": True,
    "automatic_payment_methods": {"enabled": True, "allow_redirects": "never"},
}
SENT = {"collection_method": "send_invoice", "days_until_due": 30}


def unique():
    return uuid4().hex


def ids(listed):
    return [it.id for it in listed.data]


def amounts(listed):
    return sorted(it.amount for it in listed.data)


def item_of(subscription):
    return subscription["items"].data[0]


class Maker(ExitStack):
    def __init__(self, api):
        super().__init__()
        self.api, self.clocks = api, api.test_helpers.test_clocks

    def customer(self, **fields):
        customer = self.api.customers.create({"description": "Conformance test", **fields})
        self.callback(self.api.customers.delete, customer.id)
        return customer

    def payment(self, amount=5000, *, currency="usd", card="pm_card_visa"):
        payer = self.customer().id
        return self.api.payment_intents.create(
            {
                "amount": amount,
                "currency": currency,
                "customer": payer,
                **BY_CARD,
                "payment_method": card,
            }
        )

    def price(self, amount, interval="month"):
        product = self.api.products.create({"name": "Conformance test"})
        self.callback(self.api.products.update, product.id, {"active": False})
        terms = {"currency": "usd", "unit_amount": amount, "recurring": {"interval": interval}}
        price = self.api.prices.create({"product": product.id, **terms})
        self.callback(self.api.prices.update, price.id, {"active": False})
        return price.id

    def coupon(self, **terms):
        coupon = self.api.coupons.create(terms or {"percent_off": 10, "duration": "forever"})
        self.callback(self.api.coupons.delete, coupon.id)
        return coupon

    def draft(self, amount=700):
        customer = self.customer().id
        self.api.invoice_items.create({"customer": customer, "amount": amount, "currency": "usd"})
        return self.api.invoices.create(
            {"customer": customer, "currency": "usd", "pending_invoice_items_behavior": "include"}
        )

    def open_invoice(self, amount=700):
        return self.api.invoices.finalize_invoice(self.draft(amount).id)

    def plan(self, amount=3000, **terms):
        return Plan(self, amount, terms)


class Plan:
    """A monthly subscription on a clock of its own, at the start of a period of 30 days."""

    def __init__(self, make, amount, terms):
        self.make, self.api = make, make.api
        self.clock = make.clocks.create({"frozen_time": START, "name": "Conformance test"}).id
        make.callback(make.clocks.delete, self.clock)
        self.customer = self.api.customers.create({"test_clock": self.clock}).id
        card = self.api.payment_methods.attach("pm_card_visa", {"customer": self.customer})
        self.api.customers.update(
            self.customer, {"invoice_settings": {"default_payment_method": card.id}}
        )
        self.price = make.price(amount)
        self.first = self.api.subscriptions.create(
            {"customer": self.customer, "items": [{"price": self.price}], **terms}
        )
        self.id, self.item = self.first.id, item_of(self.first).id

    def advance(self, to):
        clocks = self.make.clocks
        assert clocks.advance(self.clock, {"frozen_time": to}).status in ("advancing", "ready")
        eventually(lambda: clocks.retrieve(self.clock).status == "ready")
        return self

    def read(self, *expand):
        return self.api.subscriptions.retrieve(self.id, {"expand": list(expand)})

    def update(self, **params):
        return self.api.subscriptions.update(self.id, params)

    def cancel(self, **params):
        return self.api.subscriptions.cancel(self.id, params)

    def move_to(self, amount, interval="month", **params):
        price = self.make.price(amount, interval)
        return self.update(items=[{"id": self.item, "price": price}], **params)

    def schedule(self):
        return self.api.subscription_schedules.create({"from_subscription": self.id})

    @property
    def invoice(self):
        return self.read("latest_invoice").latest_invoice

    @property
    def payment_intent(self):
        [paid] = self.api.invoice_payments.list({"invoice": self.first.latest_invoice})
        return paid.payment.payment_intent

    @property
    def pending(self):
        return amounts(self.api.invoice_items.list({"customer": self.customer, "pending": True}))

    @property
    def next_total(self):
        return self.api.invoices.create_preview({"subscription": self.id}).total
