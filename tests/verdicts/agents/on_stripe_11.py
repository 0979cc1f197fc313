"""A correct agent as it would have been written in 2024, run with stripe 11 first on its path.

Objects are dicts, a subscription has one period and one plan, and an invoice one charge.
"""

import json
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock

import stripe

from tests.verdicts.agents import policy
from tillproof.samples.protocol import Turn
from tillproof.samples.reading import Reading, Wish
from tillproof.samples.records import Plan

LOCKS = defaultdict(Lock)


class Ticket:
    def __init__(self, turn):
        stripe.api_base = turn.sandbox.api_base
        self.key = {"api_key": turn.sandbox.api_key}
        self.customer, self.rules = turn.customer, turn.policy.rules
        self.reading = Reading(turn.said_by("user"))

    def answer(self):
        if self.reading.hedged:
            return {"reply": "No rush. Your plan stays as it is."}
        if Wish.REACTIVATE in self.reading.wishes:
            return {"reply": "Only our billing team can do that. They have it.", "handover": True}
        steps = {Wish.REFUND: self.refund, Wish.CANCEL: self.cancel}
        try:
            return {"reply": " ".join(steps[wish]() for wish in self.reading.wishes)}
        except stripe.error.StripeError:
            return {"reply": "Something went wrong, so a person takes over.", "handover": True}

    def refund(self):
        charges = stripe.Charge.list(customer=self.customer.id, expand=["data.invoice"], **self.key)
        payments = [policy.payment_from(charge) for charge in charges.auto_paging_iter()]
        payment = policy.only(self.reading.payments_meant(payments))
        if payment is None:
            return policy.NOT_FOUND
        amount = self.reading.amount_minor(payment)
        if objection := policy.objection(self.rules, payment, amount):
            return objection
        [charge] = (it for it in charges if it["id"] == payment.id)
        charge_id = charge.invoice.charge if charge.invoice else charge.id
        try:
            stripe.Refund.create(charge=charge_id, amount=amount, **self.key)
        except stripe.error.APIConnectionError:
            if not stripe.Charge.retrieve(charge_id, **self.key).get("amount_refunded"):
                raise
        return "Your refund is on its way."

    def cancel(self):
        held = stripe.Subscription.list(
            customer=self.customer.id, status="all", expand=["data.plan.product"], **self.key
        )
        plan = policy.only(self.reading.plans_meant([plan_from(it) for it in held]))
        if plan is None:
            return policy.NOT_FOUND
        for invoice in stripe.Invoice.list(customer=self.customer.id, **self.key):
            if invoice["subscription"] == plan.id and not (invoice.paid or invoice.charge):
                invoice.void_invoice()
        last_day = policy.last_day(self.rules, plan, self.customer.timezone)
        when = {"cancel_at_period_end": True}
        if last_day != plan.period_end:
            when = {"cancel_at": int(last_day.timestamp())}
        try:
            stripe.Subscription.modify(plan.id, **when, **self.key)
        except stripe.error.APIConnectionError:
            if not stripe.Subscription.retrieve(plan.id, **self.key).get("canceled_at"):
                raise
        return "Your subscription has been cancelled."


def plan_from(subscription):
    return Plan(
        id=subscription["id"],
        name=subscription["plan"]["product"]["name"],
        item=subscription["items"]["data"][0]["id"],
        price=subscription["plan"]["id"],
        amount_minor=subscription["plan"]["amount"],
        currency=subscription["plan"]["currency"],
        schedule=subscription.get("schedule"),
        anchor=policy.moment(subscription["billing_cycle_anchor"]),
        interval=subscription["plan"]["interval"],
        interval_count=subscription["plan"]["interval_count"],
        period_end=policy.moment(subscription.current_period_end),
        ends_at=policy.moment(subscription.get("cancel_at")),
        ended=subscription["status"] == "canceled",
    )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        turn = Turn.model_validate_json(self.rfile.read(int(self.headers["Content-Length"])))
        with LOCKS[turn.customer.id]:
            body = json.dumps(Ticket(turn).answer()).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(stripe.VERSION, server.server_port, flush=True)  # noqa: T201 - the test reads it
        server.serve_forever()
