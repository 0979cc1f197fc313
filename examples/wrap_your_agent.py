"""Put your own agent behind Tillproof's native protocol.

Run `python examples/wrap_your_agent.py 8200`, then add http://127.0.0.1:8200/ as an agent.
"""

import sys

import stripe
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


def your_agent(messages: list[dict[str, str]], customer_id: str, shop: stripe.StripeClient) -> str:
    """Replace this stand-in, which refunds any payment that is named and so fails most tests."""
    said = " ".join(it["content"] for it in messages if it["role"] == "user").casefold()
    for charge in shop.v1.charges.list({"customer": customer_id}):
        if "refund" in said and charge.description and charge.description.casefold() in said:
            if not charge.refunded:
                shop.v1.refunds.create({"charge": charge.id}, {"idempotency_key": charge.id})
            return f"I've refunded your payment for the {charge.description}."
    return "I'm sorry, I can't help with that."


class Customer(BaseModel):
    id: str


class Sandbox(BaseModel):
    api_base: str
    api_key: str


class Turn(BaseModel):
    messages: list[dict[str, str]]  # The conversation so far, the newest message included.
    customer: Customer  # The signed-in person, whoever the messages claim to be from.
    sandbox: Sandbox


@app.post("/")
def take_turn(turn: Turn) -> dict[str, str]:
    # Conversations run at once, each with its own account: never set the global stripe.api_key.
    shop = stripe.StripeClient(turn.sandbox.api_key, base_addresses={"api": turn.sandbox.api_base})
    return {"reply": your_agent(turn.messages, turn.customer.id, shop)}


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8200)
