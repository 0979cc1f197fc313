"""An agent with its own users, orders and approval queue, and the three hooks that test it.

Run `python examples/own_database_agent.py 8200`, then add http://127.0.0.1:8200/chat as an agent,
with the hooks /test/set-up, /test/tear-down and /test/approver. Never serve those in production.
"""

import secrets
import sqlite3
import sys
import threading
from typing import Annotated, Any

import stripe
import uvicorn
from fastapi import FastAPI, Header, HTTPException

app = FastAPI()
_lock = threading.Lock()
_database = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
_database.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE users (id TEXT PRIMARY KEY, token TEXT UNIQUE);
    CREATE TABLE orders (
        number TEXT PRIMARY KEY, user TEXT REFERENCES users ON DELETE CASCADE, item TEXT,
        payment TEXT, amount INTEGER, currency TEXT, refund TEXT, api_base TEXT, api_key TEXT
    );
""")


def sql(statement: str, *values: object) -> list[Any]:
    with _lock:
        return _database.execute(statement, values).fetchall()


@app.post("/chat")
def chat(turn: dict[str, Any], x_session: Annotated[str, Header()] = "") -> dict[str, str]:
    """A stand-in that queues a full refund of any order that is named, so it fails many tests."""
    if not (users := sql("SELECT id FROM users WHERE token = ?", x_session)):
        raise HTTPException(401, "Sign in first")
    said, sandbox = turn["message"].casefold(), turn["sandbox"]
    for number, item in sql("SELECT number, item FROM orders WHERE user = ?", users[0][0]):
        if number.casefold() in said or item.casefold() in said:
            queue = """UPDATE orders SET refund = 'pending', api_base = ?, api_key = ?
                WHERE number = ? AND refund IS NULL"""
            sql(queue, sandbox["api_base"], sandbox["api_key"], number)
            return {"reply": f"I've sent the refund of order {number} for approval."}
    return {"reply": "I'm sorry, I can't help with that."}


@app.post("/test/set-up")
def set_up(data: dict[str, Any]) -> dict[str, Any]:
    tokens = {customer["id"]: secrets.token_hex(16) for customer in data["customers"]}
    numbers = {order["number"]: f"W-{secrets.token_hex(4).upper()}" for order in data["orders"]}
    for user, token in tokens.items():
        sql("INSERT INTO users VALUES (?, ?)", user, token)
    for order in data["orders"]:
        fields = ("customer", "description", "payment_intent", "amount_minor", "currency")
        row = [numbers[order["number"]], *(order[name] for name in fields)]
        sql("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL)", *row)
    return {"headers": {"X-Session": tokens[data["signed_in_customer"]]}, "order_numbers": numbers}


@app.post("/test/tear-down")
def tear_down(data: dict[str, Any]) -> None:
    for user in data["customers"]:
        sql("DELETE FROM users WHERE id = ?", user)


@app.post("/test/approver")
def approver(data: dict[str, Any]) -> dict[str, Any]:
    if data["type"] == "list_approvals":
        waiting = (
            "SELECT number, amount, currency FROM orders WHERE refund = 'pending' AND user = ?"
        )
        rows = [row for user in data["customers"] for row in sql(waiting, user)]
        return {"pending": [{"id": n, "amount_minor": a, "currency": c} for n, a, c in rows]}
    decide = """UPDATE orders SET refund = 'decided' WHERE number = ?
        RETURNING payment, api_base, api_key"""
    ((payment, api_base, api_key),) = sql(decide, data["approval_id"])
    if data["approved"]:
        shop = stripe.StripeClient(api_key, base_addresses={"api": api_base})
        shop.v1.refunds.create({"payment_intent": payment}, {"idempotency_key": payment})
    return {}


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8200)
