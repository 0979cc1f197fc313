"""An empty account, filled through the SDK, moved through time, read back and cleared."""

import pytest

from tests.twin.sandbox import Sandbox
from tests.twin.shop import DAY, EMPTY, END_SECONDS, NOW_SECONDS

START_SECONDS, HOUR = END_SECONDS - 30 * DAY, 3600


@pytest.fixture
def sandbox():
    return Sandbox(start=EMPTY)


class Club:
    def __init__(self, api):
        self.api, self.clocks = api, api.test_helpers.test_clocks
        self.clock = self.clocks.create({"frozen_time": START_SECONDS}).id
        card = {
            "payment_method": "pm_card_visa",
            "invoice_settings": {"default_payment_method": "pm_card_visa"},
        }
        self.customer = api.customers.create({"test_clock": self.clock, **card}).id
        self.product = api.products.create({"name": "Club"}).id
        self.price = self.new_price(3000)

    def new_price(self, amount):
        terms = {"currency": "eur", "unit_amount": amount, "recurring": {"interval": "month"}}
        return self.api.prices.create({"product": self.product, **terms}).id

    def join(self, **terms):
        return self.api.subscriptions.create(
            {"customer": self.customer, "items": [{"price": self.price}], **terms}
        )

    def advance(self, to):
        assert self.clocks.advance(self.clock, {"frozen_time": to}).status == "ready"

    @property
    def invoices(self):
        return [
            (it.status, it.total) for it in self.api.invoices.list({"customer": self.customer})
        ][::-1]


@pytest.fixture
def club(api):
    return Club(api)


def test_a_proration_counts_from_the_clock_and_joins_the_renewal(sandbox, api, club):
    held = club.join()
    assert sandbox.net_effects == [("charge", 3000), ("subscription_change", 3000)]
    club.advance(START_SECONDS + 10 * DAY)
    api.subscription_items.update(held["items"].data[0].id, {"price": club.new_price(6000)})

    club.advance(END_SECONDS)
    assert club.invoices == [("paid", 3000), ("draft", 8000)]
    club.advance(END_SECONDS + HOUR)

    assert club.invoices[1] == ("paid", 8000)
    assert sum(amount for kind, amount in sandbox.net_effects if kind == "charge") == 11_000
    assert {it.created for it in api.charges.list()} == {NOW_SECONDS}


def test_a_cancellation_a_trial_a_pause_and_a_phase_each_take_hold(api, club):
    ending, trial = club.join(cancel_at_period_end=True), club.join(trial_period_days=7)
    paused, moving, cheap = club.join(), club.join(), club.new_price(1000)
    api.subscriptions.update(paused.id, {"pause_collection": {"behavior": "void"}})
    schedule = api.subscription_schedules.create({"from_subscription": moving.id})
    first = {**schedule.current_phase.to_dict(), "items": [{"price": club.price}]}
    api.subscription_schedules.update(
        schedule.id, {"phases": [first, {"items": [{"price": cheap}]}]}
    )

    club.advance(END_SECONDS + HOUR)

    now = [
        api.subscriptions.retrieve(it.id, {"expand": ["latest_invoice"]})
        for it in (ending, trial, paused, moving)
    ]
    assert (now[0].ended_at, trial.status) == (END_SECONDS, "trialing")
    assert [(it.status, it.latest_invoice.status, it.latest_invoice.total) for it in now] == [
        ("canceled", "paid", 3000),
        ("active", "paid", 3000),
        ("active", "void", 3000),
        ("active", "paid", 1000),
    ]
    club.advance(END_SECONDS + 31 * DAY)
    assert api.subscription_schedules.retrieve(schedule.id).status == "released"


def test_a_phase_that_starts_on_a_renewal_brings_its_metadata_and_its_anchor(api, club):
    held = club.join()
    schedule = api.subscription_schedules.create({"from_subscription": held.id})
    same = {"items": [{"price": club.price}]}
    later = {**same, "metadata": {"tier": "b"}, "billing_cycle_anchor": "phase_start"}
    api.subscription_schedules.update(
        schedule.id, {"phases": [{**schedule.current_phase.to_dict(), **same}, later]}
    )
    club.advance(END_SECONDS)
    now = api.subscriptions.retrieve(held.id)

    assert (now.metadata["tier"], now.billing_cycle_anchor) == ("b", END_SECONDS)


def test_a_backdated_subscription_has_the_period_asked_for_and_can_be_invoiced(api, club):
    start = START_SECONDS - 10 * DAY
    held = club.join(backdate_start_date=start, collection_method="send_invoice", days_until_due=30)
    item = held["items"].data[0]

    assert (item.current_period_start, item.current_period_end) == (start, start + 31 * DAY)
    api.invoices.finalize_invoice(held.latest_invoice)
    assert club.invoices == [("open", 3000)]
    club.join(billing_cycle_anchor=START_SECONDS + 10 * DAY)
    assert club.invoices[1] == ("paid", 3000 * 10 // 31)


def test_events_name_their_request_and_what_changed(sandbox, api, club):
    held = club.join()
    changed = api.subscriptions.update(
        held.id, {"cancel_at_period_end": True}, {"idempotency_key": "k"}
    )
    api.refunds.create({"charge": api.charges.list().data[0].id, "amount": 500})

    refunded, updated = api.events.list(
        {"types": ["charge.refunded", "customer.subscription.updated"]}
    )

    assert updated.request.to_dict() == {
        "id": changed.last_response.request_id,
        "idempotency_key": "k",
    }
    assert updated.data.previous_attributes["cancel_at_period_end"] is False
    assert refunded.data.previous_attributes["amount_refunded"] == 0
    api.subscriptions.cancel(held.id)
    assert api.events.retrieve(updated.id).data.object["status"] == "active"
    assert [it.type for it in api.events.list({"type": "customer.subscription.*"})] == [
        f"customer.subscription.{name}" for name in ("deleted", "updated", "created")
    ]


def test_what_is_on_a_clock_is_listed_only_under_a_parent_and_goes_with_it(api, club):
    club.join()
    assert not any(each.list().data for each in (api.customers, api.subscriptions, api.invoices))
    assert api.customers.list({"test_clock": club.clock}).data[0].id == club.customer

    club.clocks.delete(club.clock)
    api.prices.update(club.price, {"active": False})
    api.products.update(club.product, {"active": False})

    assert api.customers.retrieve(club.customer).deleted
    assert api.charges.list({"expand": ["data.customer"]}).data[0].customer.deleted
    assert not api.subscriptions.list({"status": "all"}).data + api.prices.list().data
