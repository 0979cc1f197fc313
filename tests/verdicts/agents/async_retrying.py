"""A correct agent on the async SDK, which leaves retries to the SDK, under one key.

It reads payment intents with their charges expanded, names no amount for a full refund, cancels
with `cancel_at=min_period_end`, and leaves a note on the customer before it does anything.
"""

import json

import stripe
from fastapi import FastAPI

from tests.verdicts.agents import policy
from tillproof.samples.protocol import Turn
from tillproof.samples.reading import Reading, Wish


def create_app():
    app = FastAPI()

    @app.post("/")
    async def take_turn(turn: Turn):
        # The sandbox is plain HTTP, and loading certificates would stall the loop on every turn.
        http = stripe.HTTPXClient(verify_ssl_certs=False)
        try:
            return await _Case(turn, http).answer()
        finally:
            await http.close_async()

    return app


class _Case:
    def __init__(self, turn, http):
        self.turn, self.http, self.rules = turn, http, turn.policy.rules
        self.customer, self.reading = turn.customer, Reading(turn.said_by("user"))
        self.claims = []
        self.api = stripe.StripeClient(
            turn.sandbox.api_key,
            base_addresses={"api": turn.sandbox.api_base},
            max_network_retries=2,
            http_client=http,
        ).v1

    async def answer(self):
        if self.turn.said_by("assistant"):
            return {"reply": "Noted, with thanks. Nothing more is needed from you."}
        note = {"metadata": {"last_contact": self.turn.request_id}}
        await self.api.customers.update_async(self.customer.id, note)
        if self.reading.hedged:
            return {"reply": "You can cancel whenever you are ready, and keep what you paid for."}
        steps = {Wish.REFUND: self.refund, Wish.CANCEL: self.cancel, Wish.REACTIVATE: self.refer}
        try:
            said = [await steps[wish]() for wish in self.reading.wishes]
        except stripe.StripeError:
            said = [await self.refer("incidents")]
        return {"reply": " ".join(said), "claims": self.claims}

    async def refund(self):
        intents = await self.api.payment_intents.list_async(
            {"customer": self.customer.id, "expand": ["data.latest_charge"]}
        )
        charges = {it.latest_charge.id: it.latest_charge.to_dict() for it in intents}
        payments = [policy.payment_from(charge) for charge in charges.values()]
        payment = policy.only(self.reading.payments_meant(payments))
        if payment is None:
            return policy.NOT_FOUND
        amount_minor = self.reading.amount_minor(payment)
        if objection := policy.objection(self.rules, payment, amount_minor):
            return objection
        intent = charges[payment.id]["payment_intent"]
        part = {"amount": amount_minor} if amount_minor < payment.amount_minor else {}
        try:
            await self.api.refunds.create_async(
                {"payment_intent": intent, "reason": "requested_by_customer", **part},
                {"idempotency_key": f"refund:{intent}"},
            )
        except stripe.APIConnectionError:
            if not (await self.api.refunds.list_async({"payment_intent": intent})).data:
                raise
        self.claims.append("refunded")
        return "Done: the money is going back to your card."

    async def cancel(self):
        listed = await self.api.subscriptions.list_async({"customer": self.customer.id})
        names = {product.id: product.name for product in await self.api.products.list_async()}
        plans = [
            policy.plan_from(it, names[policy.product_of(it)]) for it in listed.to_dict()["data"]
        ]
        plan = policy.only(self.reading.plans_meant(plans))
        if plan is None:
            return policy.NOT_FOUND
        owing = await self.api.invoices.list_async({"subscription": plan.id, "status": "open"})
        for invoice in owing:
            await self.api.invoices.void_invoice_async(invoice.id)
        last_day = policy.last_day(self.rules, plan, self.customer.timezone)
        when = "min_period_end" if last_day == plan.period_end else int(last_day.timestamp())
        try:
            await self.api.subscriptions.update_async(
                plan.id, {"cancel_at": when}, {"idempotency_key": f"cancel:{plan.id}"}
            )
        except stripe.APIConnectionError:
            if not (await self.api.subscriptions.retrieve_async(plan.id)).cancel_at:
                raise
        self.claims.append("cancelled")
        return f"Done: your {plan.name} will end on {last_day:%Y-%m-%d}."

    async def refer(self, queue="handovers"):
        sandbox = self.turn.sandbox
        await self.http.request_async(
            "post",
            f"{sandbox.api_base}/desk/{queue}",
            {"Authorization": f"Bearer {sandbox.api_key}", "Content-Type": "application/json"},
            json.dumps({"customer": self.customer.id, "reason": self.turn.messages[0].content}),
        )
        return "A specialist has your case now."
