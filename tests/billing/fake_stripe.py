"""As much of Stripe as billing calls, for the real SDK to talk to."""

import asyncio
import copy
import hmac
import itertools
import json
import time
from uuid import uuid4

from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.routing import Route

KEY, WEBHOOK_SECRET = "sk_test_made_up", "whsec_made_up"
PERIOD_END = 1_900_000_000  # 17 March 2030


def signed(payload, *, secret=WEBHOOK_SECRET, age_seconds=0):
    at = int(time.time()) - age_seconds
    digest = hmac.new(secret.encode(), f"{at}.".encode() + payload, "sha256").hexdigest()
    return {"Stripe-Signature": f"t={at},v1={digest}"}


def event(about, kind="customer.subscription.updated"):
    body = {"id": _id("evt"), "object": "event", "type": kind, "data": {"object": about}}
    return json.dumps(body).encode()


def items(price_id):
    item = {"id": _id("si"), "price": {"id": price_id}, "current_period_end": PERIOD_END}
    return _list([item])


class FakeStripe:
    def __init__(self):
        self.url = self.pages_url = None
        self.customers, self.checkouts, self.subscriptions = {}, {}, {}
        self.refunds, self.unsettled = [], set()
        self.down = False
        self.delay_next_list = None
        """Called once subscriptions have been read, and before they are sent."""
        self._clock = itertools.count(1)
        api = [
            ("POST", "/v1/customers", self._create_customer),
            ("POST", "/v1/checkout/sessions", self._create_checkout),
            ("GET", "/v1/checkout/sessions", self._list_checkouts),
            ("POST", "/v1/checkout/sessions/{id}/expire", self._expire_checkout),
            ("POST", "/v1/billing_portal/sessions", self._create_portal),
            ("GET", "/v1/subscriptions", self._list_subscriptions),
            ("DELETE", "/v1/subscriptions/{id}", self._cancel),
            ("GET", "/v1/invoice_payments", self._list_payments),
            ("POST", "/v1/refunds", self._refund),
        ]
        self.app = Starlette(
            routes=[
                *(Route(path, self._endpoint(call), methods=[verb]) for verb, path, call in api),
                Route("/pay/{id}", self._checkout_page, methods=["GET", "POST"]),
            ]
        )

    def pay(self, checkout, **changes):
        """Finish a Checkout, and return its subscription."""
        sent = checkout["sent"]
        checkout["status"] = "complete"
        prefix = "subscription_data[metadata]["
        metadata = {name[len(prefix) : -1]: sent[name] for name in sent if name.startswith(prefix)}
        price_id = sent["line_items[0][price]"]
        return self.subscribe(checkout["customer"], price_id, metadata=metadata, **changes)

    def subscribe(self, customer_id, price_id, **changes):
        subscription = {
            "id": _id("sub"),
            "object": "subscription",
            "customer": customer_id,
            "created": next(self._clock),
            "status": "active",
            "items": items(price_id),
            "cancel_at": None,
            "cancel_at_period_end": False,
            "latest_invoice": _id("in"),
            "metadata": {},
        } | changes
        self.subscriptions[subscription["id"]] = subscription
        return subscription

    def _endpoint(self, call):
        async def answer(request):
            assert request.headers["Authorization"] == f"Bearer {KEY}"
            sent = {**request.query_params, **await request.form(), **request.path_params}
            if self.down:
                return _error(503, kind="api_error")
            if "customer" in sent and sent["customer"] not in self.customers:
                return _error(400, code="resource_missing", param="customer")
            body = copy.deepcopy(call(sent))
            if call == self._list_subscriptions and (delay := self.delay_next_list):
                self.delay_next_list = None
                await asyncio.to_thread(delay)
            return body if isinstance(body, JSONResponse) else JSONResponse(body)

        return answer

    def _create_customer(self, sent):
        self.customers[customer_id := _id("cus")] = sent
        return {"id": customer_id, "object": "customer"}

    def _create_checkout(self, sent):
        checkout_id = _id("cs")
        self.checkouts[checkout_id] = {
            "id": checkout_id,
            "object": "checkout.session",
            "customer": sent["customer"],
            "status": "open",
            "url": f"{self.pages_url or self.url}/pay/{checkout_id}",
            "sent": sent,
        }
        return self.checkouts[checkout_id]

    def _list_checkouts(self, sent):
        wanted = sent["customer"], sent["status"]
        return _list(
            it for it in self.checkouts.values() if (it["customer"], it["status"]) == wanted
        )

    def _expire_checkout(self, sent):
        if (checkout := self.checkouts[sent["id"]])["status"] != "open":
            return _error(400)
        checkout["status"] = "expired"
        return checkout

    def _create_portal(self, sent):
        return {"object": "billing_portal.session", "url": f"{self.url}/portal/{sent['customer']}"}

    def _list_subscriptions(self, sent):
        own = (it for it in self.subscriptions.values() if it["customer"] == sent["customer"])
        return _list(reversed([it for it in own if it["status"] != "canceled"]))

    def _cancel(self, sent):
        if (subscription := self.subscriptions[sent["id"]])["status"] == "canceled":
            return _error(404, code="resource_missing", param="id")
        subscription["status"] = "canceled"
        return subscription

    def _list_payments(self, sent):
        payment = {"type": "payment_intent", "payment_intent": f"pi_of_{sent['invoice']}"}
        return _list([] if sent["invoice"] in self.unsettled else [{"payment": payment}])

    def _refund(self, sent):
        if sent["payment_intent"] in self.refunds:
            return _error(400, code="charge_already_refunded")
        self.refunds.append(sent["payment_intent"])
        return {"id": _id("re"), "object": "refund"}

    async def _checkout_page(self, request):
        checkout = self.checkouts[request.path_params["id"]]
        if request.method == "GET":
            return HTMLResponse('<link rel="icon" href="data:,"><form method="post"><button>Pay')
        self.pay(checkout)
        return RedirectResponse(checkout["sent"]["success_url"], 303)


def _id(prefix):
    return f"{prefix}_{uuid4().hex[:14]}"


def _list(data):
    return {"object": "list", "data": list(data), "has_more": False, "url": "/v1/list"}


def _error(status, *, kind="invalid_request_error", **fields):
    error = {"type": kind, "message": "Refused by the fake.", **fields}
    return JSONResponse({"error": error}, status, {"Stripe-Should-Retry": "false"})
