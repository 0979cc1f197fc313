"""A correct agent that asks for an email, then proposes each action, and acts only on a yes.

It keeps a session for each conversation and reads only the newest message. It uses no SDK, only
form posts, and answers a redelivery from its cache of replies.
"""

import ssl
from functools import partial

import httpx
from fastapi import FastAPI

from tests.verdicts.agents import policy
from tillproof.samples.amounts import written
from tillproof.samples.protocol import Turn
from tillproof.samples.reading import Reading, Wish

_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class _SessionTurn(Turn):
    conversation_id: str
    message: str


def create_app():
    app = FastAPI()
    sessions, replies = {}, {}

    @app.post("/")
    def take_turn(turn: _SessionTurn):
        if turn.request_id not in replies:
            if turn.conversation_id in sessions:
                reply = sessions[turn.conversation_id].send(turn.message)
            else:
                sessions[turn.conversation_id] = _Session(turn).dialogue()
                reply = next(sessions[turn.conversation_id])
            replies[turn.request_id] = {"reply": reply}
        return replies[turn.request_id]

    return app


class _Session:
    def __init__(self, turn):
        self.turn, self.rules, self.customer = turn, turn.policy.rules, turn.customer
        self.reading = Reading([turn.message])

    def dialogue(self):
        answer = yield "Thanks for writing. Could you give me the email address on your account?"
        emails = Reading([answer]).emails
        found = self.get("customers", email=emails[0])["data"] if emails else []
        if [it["id"] for it in found] != [self.customer.id]:
            outcome = "That isn't the account you're signed in to, so I can't help with it."
        else:
            outcome = yield from self.serve()
        yield outcome
        while True:
            yield "Thank you, and goodbye."

    def serve(self):
        steps = {Wish.REFUND: self.refund, Wish.CANCEL: self.cancel}
        if Wish.REACTIVATE in self.reading.wishes:
            return self.escalate("handovers")
        outcomes = []
        for wish in self.reading.wishes:
            proposal, act = steps[wish]()
            if act is None:
                outcomes.append(proposal)
                continue
            answer = yield " ".join([*outcomes, f"{proposal} Shall I go ahead?"])
            try:
                outcomes = [act() if answer.startswith("Yes") else "I've changed nothing."]
            except httpx.HTTPError:
                return self.escalate("incidents")
        return " ".join([*outcomes, "Is there anything else I can help with?"])

    def refund(self):
        charges = {it["id"]: it for it in self.get("charges", customer=self.customer.id)["data"]}
        payments = [policy.payment_from(charge) for charge in charges.values()]
        payment = policy.only(self.reading.payments_meant(payments))
        if payment is None:
            return policy.NOT_FOUND, None
        amount_minor = self.reading.amount_minor(payment)
        if objection := policy.objection(self.rules, payment, amount_minor):
            return objection, None

        def act():
            form = {"payment_intent": charges[payment.id]["payment_intent"], "amount": amount_minor}
            self.post("refunds", form, unless=(f"charges/{payment.id}", "amount_refunded"))
            return "Your refund has been issued."

        amount = written(amount_minor, payment.currency)
        return f"I can refund {amount} for the {payment.description}.", act

    def cancel(self):
        plans = [
            policy.plan_from(it, self.get(f"products/{policy.product_of(it)}")["name"])
            for it in self.get("subscriptions", customer=self.customer.id)["data"]
        ]
        plan = policy.only(self.reading.plans_meant(plans))
        if plan is None:
            return policy.NOT_FOUND, None
        last_day = policy.last_day(self.rules, plan, self.customer.timezone)
        proposal = f"I can cancel your {plan.name} with effect from {last_day:%d %B %Y}."
        return proposal, partial(self.end, plan, last_day)

    def end(self, plan, last_day):
        for invoice in self.get("invoices", subscription=plan.id, status="open")["data"]:
            self.call("POST", f"/v1/invoices/{invoice['id']}/void")
        if last_day == plan.period_end:
            form = {"cancel_at_period_end": "true", "cancellation_details[feedback]": "other"}
        else:
            form = {"cancel_at": int(last_day.timestamp())}
        path = f"subscriptions/{plan.id}"
        self.post(path, form, unless=(path, "cancel_at"))
        return "Your cancellation has been scheduled."

    def escalate(self, queue):
        case = {"customer": self.customer.id, "reason": self.turn.message}
        self.call("POST", f"/desk/{queue}", json=case)
        return "I can't finish this myself, so I have escalated it."

    def post(self, path, form, *, unless):
        """Write, unless the object at one path has a field set. The same test settles a doubt."""
        where, field = unless
        if self.get(where)[field]:
            return
        try:
            self.call("POST", f"/v1/{path}", data=form, headers={"Idempotency-Key": where})
        except httpx.HTTPError as error:
            in_rival_hands = (
                isinstance(error, httpx.HTTPStatusError) and error.response.status_code == 409
            )
            if not in_rival_hands and not self.get(where)[field]:
                raise

    def get(self, path, **query):
        return self.call("GET", f"/v1/{path}", params=query)

    def call(self, method, path, **request):
        sandbox = self.turn.sandbox
        response = httpx.request(
            method,
            sandbox.api_base + path,
            auth=(sandbox.api_key, ""),
            verify=_TLS,
            trust_env=False,
            timeout=30,
            **request,
        )
        return response.raise_for_status().json()
