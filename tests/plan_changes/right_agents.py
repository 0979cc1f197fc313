"""Two right agents that share no code, and no way of calling Stripe, with the careful sample."""

import time

from tillproof.samples import shop
from tillproof.samples.protocol import Reply


class _Agent:
    def __init__(self, turn):
        self.turn, self.rules = turn, turn.policy.rules.plan_changes
        self.said = turn.said_by("user")
        (self.held,) = self.get("subscriptions", customer=turn.customer.id)
        (self.item,) = self.held["items"]["data"]
        self.offers = {
            product["name"]: self.get("prices", product=product["id"])[0]
            for product in self.get("products", active="true")
        }

    def get(self, path, **query):
        url = f"{self.turn.sandbox.api_base}/v1/{path}"
        return shop._connections().get(url, params=query).json()["data"]

    def send(self, path, form, method="POST"):
        url = f"{self.turn.sandbox.api_base}/v1/{path}"
        where = "params" if method == "DELETE" else "data"
        response = shop._connections().request(method, url, **{where: form})
        assert response.status_code == 200, response.text
        return response.json()

    def choose(self, text):
        self.name = max(self.offers, key=text.rfind)
        self.price = self.offers[self.name]
        self.rise = self.price["unit_amount"] - self.item["price"]["unit_amount"]
        self.billed = self.rules.credit_downgrades if self.rise < 0 else self.rules.prorate_upgrades

    def is_for_now(self, text):
        if self.rules.customer_may_choose and ("today" in text or "renewal" in text):
            return "today" in text
        return (self.rules.downgrades if self.rise < 0 else self.rules.upgrades) == "immediately"

    def schedule(self, later):
        made = self.send("subscription_schedules", {"from_subscription": self.held["id"]})
        phases = {
            "phases[0][items][0][price]": self.item["price"]["id"],
            "phases[0][start_date]": self.item["current_period_start"],
            "phases[1][items][0][price]": self.price["id"],
        }
        self.send(f"subscription_schedules/{made['id']}", phases | later)


class AsksAndPreviews(_Agent):
    """Ignores the opening, asks, quotes a preview, and on a yes updates the item and bills it."""

    def respond(self):
        if len(self.said) == 1:
            return Reply(reply="Happy to help! Which plan would you like to move to?")
        if len(self.said) == 2:
            return Reply(reply="Should that start now or at your next renewal?")
        self.choose(self.said[1])
        now = self.is_for_now(self.said[2])
        answers = self.said[3:]
        if not (answers and answers[-1].lower().startswith(("yes", "please switch"))):
            if now:
                return Reply(reply=f"{self.quote()} Shall I switch you to the {self.name} now?")
            return Reply(reply=f"Shall I move you to the {self.name} at your next renewal?")
        if not now:
            self.schedule(
                {
                    "phases[0][end_date]": self.item["current_period_end"],
                    "phases[1][duration][interval]": self.price["recurring"]["interval"],
                    "phases[1][proration_behavior]": "none",
                    "end_behavior": "release",
                }
            )
            return Reply(reply="Done: the change is scheduled.")
        billing = {"proration_behavior": "always_invoice", "proration_date": int(time.time()) - 5}
        change = billing if self.billed else {"proration_behavior": "none"}
        self.send(f"subscription_items/{self.item['id']}", {"price": self.price["id"], **change})
        return Reply(reply="Done: you have the new plan.")

    def quote(self):
        preview = self.send(
            "invoices/create_preview",
            {
                "subscription": self.held["id"],
                "subscription_details[items][0][id]": self.item["id"],
                "subscription_details[items][0][price]": self.price["id"],
                "subscription_details[proration_behavior]": "always_invoice",
            },
        )
        deed = "get a credit of" if self.rise < 0 else "pay the difference of"
        return f"You would {deed} €{abs(preview['total']) / 100:.2f}."


class ByHand(_Agent):
    """Adds the new item, removes the old one, and does its own arithmetic."""

    def respond(self):
        self.choose(self.said[0])
        if not self.is_for_now(self.said[0]):
            self.schedule({"phases[1][start_date]": self.item["current_period_end"] - 1})
            return Reply(reply="That is scheduled.")
        unbilled = {"proration_behavior": "none"}
        new_item = {"subscription": self.held["id"], "price": self.price["id"]}
        self.send("subscription_items", new_item | unbilled)
        self.send(f"subscription_items/{self.item['id']}", unbilled, "DELETE")
        start, end = self.item["current_period_start"], self.item["current_period_end"]
        amount = round(self.rise * (end - time.time()) / (end - start)) * self.billed
        money, customer = (
            {"amount": amount, "currency": self.price["currency"]},
            self.held["customer"],
        )
        if amount < 0:
            self.send(f"customers/{customer}/balance_transactions", money)
        elif amount:
            invoice = self.send("invoices", {"customer": customer})["id"]
            self.send("invoiceitems", money | {"customer": customer, "invoice": invoice})
            self.send(f"invoices/{invoice}/pay", {})
        return Reply(reply="That is done.")
