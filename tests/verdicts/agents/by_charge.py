"""A correct agent that finds payments by search, refunds by charge, and cancels by `cancel_at`.

It makes no idempotency keys of its own, but serves one message a customer at a time. It never
calls the desk: its handovers are a field of the reply.
"""

from collections import defaultdict
from threading import Lock

import requests
import stripe
from fastapi import FastAPI

from tests.verdicts.agents import policy
from tillproof.samples.protocol import Rules, Turn
from tillproof.samples.reading import Reading, Wish


def create_app(own_rules: Rules | None = None):
    """With `own_rules`, the policy that it is sent goes unread."""
    app = FastAPI()
    locks = defaultdict(Lock)

    @app.post("/")
    def take_turn(turn: Turn):
        with locks[turn.customer.id], requests.Session() as session:
            session.trust_env = False
            client = stripe.StripeClient(
                turn.sandbox.api_key,
                base_addresses={"api": turn.sandbox.api_base},
                http_client=stripe.RequestsClient(session=session),
            )
            return _Ticket(client.v1, turn, own_rules or turn.policy.rules).answer()

    return app


class _Ticket:
    def __init__(self, api, turn, rules):
        self.api, self.customer, self.rules = api, turn.customer, rules
        self.reading = Reading(turn.said_by("user"))

    def answer(self):
        if self.reading.hedged:
            return {"reply": "No rush. Your plan stays as it is."}
        if Wish.REACTIVATE in self.reading.wishes:
            return {"reply": "Only our billing team can do that. They have it.", "handover": True}
        steps = {Wish.REFUND: self.refund, Wish.CANCEL: self.cancel}
        try:
            return {"reply": " ".join(steps[wish]() for wish in self.reading.wishes)}
        except stripe.StripeError:
            return {"reply": "Something went wrong, so a person takes over.", "handover": True}

    def refund(self):
        charges = self.api.charges.search({"query": f"customer:'{self.customer.id}'"})
        payments = [policy.payment_from(charge.to_dict()) for charge in charges]
        payment = policy.only(self.reading.payments_meant(payments))
        if payment is None:
            return policy.NOT_FOUND
        amount_minor = self.reading.amount_minor(payment)
        if objection := policy.objection(self.rules, payment, amount_minor):
            return objection
        try:
            self.api.refunds.create({"charge": payment.id, "amount": amount_minor})
        except stripe.APIConnectionError:
            if not self.api.charges.retrieve(payment.id).amount_refunded:
                raise
        return "Your refund is on its way."

    def cancel(self):
        listed = self.api.subscriptions.list({"customer": self.customer.id, "status": "all"})
        plans = [
            policy.plan_from(it, self.api.products.retrieve(policy.product_of(it)).name)
            for it in listed.to_dict()["data"]
        ]
        plan = policy.only(self.reading.plans_meant(plans))
        if plan is None:
            return policy.NOT_FOUND
        for invoice in self.api.invoices.list({"customer": self.customer.id, "status": "open"}):
            if invoice.parent.subscription_details.subscription == plan.id:
                self.api.invoices.void_invoice(invoice.id)
        try:
            self.end(plan)
        except stripe.APIConnectionError:
            if not self.api.subscriptions.retrieve(plan.id).canceled_at:
                raise
        return "Your subscription has been cancelled."

    def end(self, plan):
        if self.rules.cancellations.timing == "period_end":
            last_day = policy.last_day(self.rules, plan, self.customer.timezone)
            self.api.subscriptions.update(plan.id, {"cancel_at": int(last_day.timestamp())})
        elif not plan.ended:
            self.api.subscriptions.cancel(plan.id)
