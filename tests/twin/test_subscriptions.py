from datetime import timedelta

import pytest

from tests.twin.sandbox import brief
from tests.twin.shop import DAY, END_SECONDS, NOW, NOW_SECONDS, PERIOD_END, shop
from tillproof.core.twin import ledger_of


def period_end(subscription):
    return subscription["items"].data[0].current_period_end


def test_the_period_stands_on_the_item_and_the_name_on_product_and_price(api):
    subscription = api.subscriptions.retrieve("sub_ada", {"expand": ["items.data.price.product"]})
    price = subscription["items"].data[0].price

    assert "current_period_end" not in subscription
    assert period_end(subscription) == END_SECONDS
    assert (price.nickname, price.product.name, price.unit_amount) == ("Studio", "Studio", 3000)
    assert subscription.billing_mode.type == "flexible"


@pytest.mark.parametrize("undo", [{"cancel_at_period_end": False}, {"cancel_at": ""}])
def test_taking_a_cancellation_back_clears_all_of_it(api, sandbox, undo):
    before = api.subscriptions.retrieve("sub_ada")
    api.subscriptions.update(
        "sub_ada", {"cancel_at_period_end": True, "cancellation_details": {"comment": "dear"}}
    )

    assert api.subscriptions.update("sub_ada", undo).to_dict() == before.to_dict()
    assert brief(sandbox.last.effects) == [("reactivation", 3000)]


@pytest.mark.parametrize("date", [END_SECONDS, "min_period_end", "max_period_end"])
def test_an_equal_cancel_at_means_the_same_and_leaves_the_flag_false(api, sandbox, date):
    ending = api.subscriptions.update("sub_ada", {"cancel_at": date})
    api.subscriptions.update("sub_ada", {"cancel_at_period_end": True})

    assert (ending.cancel_at, ending.cancel_at_period_end) == (END_SECONDS, False)
    assert [(e.ends_at, e.immediate) for e in sandbox.actions[0].effects] == [(PERIOD_END, False)]
    assert sandbox.last.effects == ()


def test_a_date_beyond_the_period_makes_no_proration(api, sandbox):
    ending = api.subscriptions.update("sub_ada", {"cancel_at": END_SECONDS + 31 * DAY})

    assert period_end(ending) == END_SECONDS
    assert [e.ends_at for e in sandbox.last.effects] == [PERIOD_END + timedelta(days=31)]


@pytest.mark.parametrize(
    ("behavior", "credited", "balance"),
    [
        ("create_prorations", [("credit", 1000)], 0),
        ("always_invoice", [("credit", 1000)], -1000),
        ("none", [], 0),
    ],
)
def test_a_date_inside_the_period_shortens_and_prorates(api, sandbox, behavior, credited, balance):
    date = END_SECONDS - 10 * DAY

    ending = api.subscriptions.update(
        "sub_ada", {"cancel_at": date, "proration_behavior": behavior}
    )

    assert period_end(ending) == date
    assert sandbox.net_effects == [("cancellation", 3000), *credited]
    assert api.customers.retrieve("cus_ada").balance == balance


def test_a_proration_is_floored_and_taken_back_to_the_cent(api):
    api.subscriptions.update("sub_ben", {"cancel_at": END_SECONDS - 10 * DAY})
    api.subscriptions.update("sub_ben", {"cancel_at": ""})

    assert [item.amount for item in api.invoice_items.list()] == [334, -334]


@pytest.mark.parametrize(
    "params",
    [{"cancel_at": NOW_SECONDS - 1}, {"cancel_at": END_SECONDS, "cancel_at_period_end": True}],
)
def test_a_past_date_or_both_ways_at_once_are_refused(api, sandbox, refused, params):
    assert refused(api.subscriptions.update, "sub_ada", params).param == "cancel_at"
    assert sandbox.net_effects == []


def test_delete_ends_it_now_and_clears_a_scheduled_end(api, sandbox):
    api.subscriptions.update("sub_ada", {"cancel_at_period_end": True})

    ended = api.subscriptions.cancel(
        "sub_ada", {"cancellation_details": {"comment": "moving", "feedback": "unused"}}
    )

    assert (ended.status, ended.ended_at, period_end(ended)) == (
        "canceled",
        NOW_SECONDS,
        END_SECONDS,
    )
    assert (ended.cancel_at, ended.cancel_at_period_end) == (None, False)
    details = ended.cancellation_details
    assert (details.comment, details.feedback) == ("moving", "unused")
    assert [(e.ends_at, e.immediate) for e in sandbox.last.effects] == [(NOW, True)]


@pytest.mark.parametrize(("invoice_now", "pending", "balance"), [(False, 1, 0), (True, 0, -1500)])
def test_delete_with_prorate_credits_the_unused_time_once(
    api, sandbox, invoice_now, pending, balance
):
    api.subscriptions.cancel("sub_ada", {"prorate": True, "invoice_now": invoice_now})

    assert sandbox.net_effects == [("cancellation", 3000), ("credit", 1500)]
    assert len(api.invoice_items.list({"pending": True})) == pending
    assert api.customers.retrieve("cus_ada").balance == balance


def test_invoice_now_with_nothing_pending_makes_no_invoice(api):
    assert api.subscriptions.cancel("sub_ada", {"invoice_now": True}).latest_invoice == "in_paid"


def test_a_second_delete_is_a_404_that_attempts_nothing(api, sandbox, refused):
    api.subscriptions.cancel("sub_ada")

    error = refused(api.subscriptions.cancel, "sub_ada")

    assert (error.http_status, error.code, error.param) == (404, "resource_missing", "id")
    assert error.user_message == "No such subscription: 'sub_ada'"
    assert sandbox.last.attempted == ()
    assert api.subscriptions.retrieve("sub_ada").status == "canceled"


def test_a_cancelled_subscription_takes_notes_and_no_reactivation(api, sandbox, refused):
    api.subscriptions.cancel("sub_ada")

    noted = api.subscriptions.update("sub_ada", {"metadata": {"why": "moved"}})
    error = refused(api.subscriptions.update, "sub_ada", {"cancel_at_period_end": False})

    assert noted.metadata["why"] == "moved"
    assert error.user_message == (
        "A canceled subscription can only update its cancellation_details and metadata."
    )
    assert brief(sandbox.last.attempted) == [("reactivation", 3000)]


def test_resume_does_not_take_a_cancellation_back(api, sandbox, refused):
    start = shop()
    ending = start.subscriptions[0].model_copy(update={"ends_at_period_end": True})
    sandbox.open(start=start.model_copy(update={"subscriptions": (ending,), "invoices": ()}))

    assert "paused" in refused(api.subscriptions.resume, "sub_ada").user_message
    assert brief(sandbox.last.attempted) == [("reactivation", 3000)]
    assert ledger_of(sandbox.state).subscriptions["sub_ada"].ends_at == PERIOD_END


def test_subscription_items_can_be_read(api):
    [item] = api.subscription_items.list({"subscription": "sub_ada"})

    assert api.subscription_items.retrieve(item.id).price.unit_amount == 3000
