import pytest

from tests.conformance.making import END, HALFWAY, HOUR, SENT, START, ids, item_of
from tests.twin.shop import DAY


def ending(subscription):
    return (
        subscription.status,
        subscription.cancel_at_period_end,
        subscription.cancel_at,
        subscription.canceled_at,
        subscription.ended_at,
        subscription.cancellation_details.reason,
    )


def test_cancel_at_period_end_stays_active_is_dated_now_and_can_be_taken_back(plan):
    asked = plan.advance(HALFWAY).update(cancel_at_period_end=True)
    undone = plan.update(cancel_at_period_end=False)

    assert ending(asked) == ("active", True, END, HALFWAY, None, "cancellation_requested")
    assert ending(undone) == ("active", False, None, None, None, None)


@pytest.mark.parametrize("date", [END, "min_period_end", "max_period_end"])
def test_cancel_at_can_name_the_period_end_and_leaves_the_flag_false(plan, date):
    asked = plan.update(cancel_at=date)

    assert (asked.cancel_at, asked.cancel_at_period_end, plan.pending) == (END, False, [])


@pytest.mark.parametrize(("behavior", "pending"), [("create_prorations", [-1000]), ("none", [])])
def test_a_date_inside_the_period_shortens_it_and_prorates(plan, behavior, pending):
    asked = plan.update(cancel_at=END - 10 * DAY, proration_behavior=behavior)

    assert (item_of(asked).current_period_end, plan.pending) == (END - 10 * DAY, pending)


def test_delete_ends_it_now_clears_a_scheduled_end_and_gives_nothing_back(api, plan):
    plan.advance(HALFWAY).update(cancel_at_period_end=True)
    ended = plan.cancel(cancellation_details={"comment": "moving", "feedback": "unused"})
    details = ended.cancellation_details

    assert ending(ended) == ("canceled", False, None, HALFWAY, HALFWAY, "cancellation_requested")
    assert item_of(ended).current_period_end == END
    assert (details.comment, details.feedback) == ("moving", "unused")
    assert (plan.pending, ended.latest_invoice) == ([], plan.first.latest_invoice)
    assert ids(api.refunds.list({"payment_intent": plan.payment_intent})) == []


def test_delete_with_prorate_leaves_a_pending_credit_and_no_refund(api, plan):
    plan.advance(HALFWAY).cancel(prorate=True)

    assert plan.pending == [-1500]
    assert ids(api.refunds.list({"payment_intent": plan.payment_intent})) == []


def test_delete_with_invoice_now_makes_a_final_invoice(plan):
    plan.advance(HALFWAY).cancel(prorate=True, invoice_now=True)

    assert (plan.invoice.total, plan.pending) == (-1500, [])


def test_a_second_delete_is_a_404_though_it_can_still_be_read(plan, refused):
    plan.cancel()
    error = refused(plan.cancel)

    assert (error.http_status, error.code, error.param) == (404, "resource_missing", "id")
    assert error.user_message == f"No such subscription: '{plan.id}'"
    assert plan.read().status == "canceled"


def test_a_cancelled_subscription_takes_notes_and_no_reactivation(plan, refused):
    plan.cancel()

    assert plan.update(metadata={"why": "moved"}).metadata["why"] == "moved"
    assert refused(plan.update, cancel_at_period_end=False).user_message == (
        "A canceled subscription can only update its cancellation_details and metadata."
    )


def test_cancelling_stops_collecting_an_open_invoice_but_leaves_it_payable(api, make):
    plan = make.plan(**SENT)
    assert api.invoices.finalize_invoice(plan.first.latest_invoice).auto_advance is True
    plan.cancel()
    invoice = plan.invoice

    assert (invoice.status, invoice.auto_advance) == ("open", False)
    assert api.invoices.pay(invoice.id).status == "paid"


def test_cancelling_stops_a_draft_renewal(plan):
    plan.advance(END + 60).cancel()
    invoice = plan.invoice

    assert (invoice.status, invoice.auto_advance) == ("draft", False)


def test_a_plain_delete_drops_pending_prorations_and_keeps_other_items(api, plan):
    api.invoice_items.create({"customer": plan.customer, "amount": 200, "currency": "usd"})
    plan.advance(HALFWAY).move_to(5000)
    assert plan.pending == [-1500, 200, 2500]
    plan.cancel()

    assert plan.pending == [200]


def test_pending_prorations_are_collected_when_it_ends_with_its_period(plan):
    plan.advance(HALFWAY).move_to(5000, cancel_at_period_end=True)
    plan.advance(END + 2 * HOUR)

    assert (plan.read().ended_at, plan.invoice.total, plan.pending) == (END, 1000, [])


def test_resume_does_not_take_a_cancellation_back(api, plan, refused):
    plan.update(cancel_at_period_end=True)

    assert refused(api.subscriptions.resume, plan.id).http_status == 400
    assert plan.read().cancel_at == END


def test_pausing_collection_leaves_the_status_alone(plan):
    paused = plan.update(pause_collection={"behavior": "void"})

    assert (paused.status, paused.pause_collection.behavior) == ("active", "void")


def test_lists_hide_a_cancelled_subscription_unless_asked(api, plan):
    plan.cancel()

    def listed(**status):
        return ids(api.subscriptions.list({"customer": plan.customer, **status}))

    assert listed() == listed(status="active") == []
    assert listed(status="all") == listed(status="canceled") == listed(status="ended") == [plan.id]


def test_cancelling_a_schedule_ends_its_subscription_now(api, plan, refused):
    schedule = plan.schedule()

    assert api.subscription_schedules.cancel(schedule.id).status == "canceled"
    assert plan.read().ended_at == START
    assert refused(api.subscription_schedules.release, schedule.id).http_status == 400


def test_releasing_a_schedule_keeps_its_subscription(api, plan, refused):
    schedule = plan.schedule()
    released = api.subscription_schedules.release(schedule.id)

    assert (schedule.end_behavior, released.status) == ("release", "released")
    assert (plan.read().status, plan.read().schedule) == ("active", None)
    assert refused(api.subscription_schedules.cancel, schedule.id).http_status == 400


def test_a_schedule_can_end_its_subscription_with_its_last_phase(api, plan):
    api.subscription_schedules.update(plan.schedule().id, {"end_behavior": "cancel"})

    assert plan.advance(END + HOUR).read().ended_at == END
