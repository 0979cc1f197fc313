"""A sandbox that holds at least one object of every kind."""

from functools import cache

from tests.twin.sandbox import Sandbox
from tests.twin.shop import DAY, END_SECONDS, NOW_SECONDS, shop
from tillproof.core.evidence.ledger import RefundStatus
from tillproof.core.twin import kinds
from tillproof.core.twin.state import State

KINDS = [kind for kind in vars(kinds).values() if isinstance(kind, kinds.Kind)]
KINDS.remove(kinds.PORTAL_SESSION)


@cache
def _state() -> bytes:
    start = shop()
    waiting = start.payments[2].model_copy(update={"refund_status": RefundStatus.REQUIRES_ACTION})
    payments = (*start.payments[:2], waiting, *start.payments[3:])
    sandbox = Sandbox(start=start.model_copy(update={"payments": payments}))

    def make(path, form):
        action = sandbox.call(f"POST /v1/{path}", form)
        assert action.outcome == "ok", action.error
        return action.response["id"]

    make("customers/cus_ada", "shipping[name]=Ada&shipping[address][city]=Cork")
    make("coupons", "id=TEN&percent_off=10&duration=repeating&duration_in_months=2")
    code = make("promotion_codes", "promotion[type]=coupon&promotion[coupon]=TEN&customer=cus_ada")
    make("subscriptions/sub_ada", f"discounts[0][promotion_code]={code}")
    make(
        "subscriptions/sub_ada", f"cancel_at={END_SECONDS - DAY}&proration_behavior=always_invoice"
    )
    make("credit_notes", "invoice=in_paid&amount=20&refund_amount=10&credit_amount=10")
    make("credit_notes", "invoice=in_open&amount=20")
    draft = make("invoices", "customer=cus_ben")
    make("invoiceitems", f"customer=cus_ben&amount=70&invoice={draft}")
    make("invoiceitems", "customer=cus_ben&amount=-30")
    clock = make("test_helpers/test_clocks", f"frozen_time={NOW_SECONDS}")
    card = "payment_method=pm_card_createDispute"
    dee = make(
        "customers", f"test_clock={clock}&{card}&invoice_settings[default_{card.replace('=', ']=')}"
    )
    terms = "currency=eur&unit_amount=900&recurring[interval]=month&product_data[name]=Plus"
    price = make("prices", terms)
    paused = make("subscriptions", f"customer={dee}&items[0][price]={price}")
    make(f"subscriptions/{paused}/pause", "")
    make("subscriptions/sub_ben", f"items[0][price]={price}")
    make("subscription_schedules", "from_subscription=sub_ben")
    make(
        "checkout/sessions",
        f"mode=subscription&customer=cus_ada&line_items[0][price]={price}&line_items[0][quantity]=1",
    )
    make("subscriptions", f"customer={dee}&items[0][price]={price}")
    return sandbox.state


def furnished() -> Sandbox:
    sandbox = Sandbox()
    sandbox.state = sandbox.first_state = _state()
    return sandbox


def ids_of(kind) -> list[str]:
    return [kind.id_of(record) for record in kind.records(State.load(_state()).account)]
