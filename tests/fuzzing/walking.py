"""A long story of billing calls in one sandbox, each on the objects that the last ones left."""

import re
from urllib.parse import urlencode

from tests.fuzzing.twin_document import VERSIONS, document, ids_in
from tests.twin.furnished import furnished
from tests.twin.sandbox import request
from tests.twin.shop import DAY, NOW_SECONDS
from tillproof.core.twin import params as p
from tillproof.core.twin.state import State

_BILLING = re.compile(r"subscription|invoice|credit_note|clock|coupon")
_ADVANCE = "/v1/test_helpers/test_clocks/{test_clock}/advance"
_SPANS = [0, 1, 3600, DAY, 7 * DAY, 20 * DAY, 31 * DAY, 59 * DAY, 365 * DAY, -DAY, -45 * DAY]
# What a call of this route needs, though no one parameter is required.
_USUAL = {
    "/v1/coupons": [["percent_off", "duration"], ["amount_off", "currency"]],
    "/v1/credit_notes": [["amount", "credit_amount"], ["amount"], ["amount", "refund_amount"]],
    "/v1/invoiceitems": [["amount"], ["amount", "subscription"]],
    "/v1/invoices/create_preview": [["subscription"], ["schedule"], ["customer"]],
    "/v1/prices": [["unit_amount", "product", "recurring[interval]"]],
    "/v1/payment_intents": [["customer", "confirm", "payment_method"]],
    "/v1/checkout/sessions": [["line_items[0][price]", "line_items[0][quantity]"]],
    "/v1/refunds": [["charge"], ["payment_intent"]],
    "/v1/subscription_items": [["price"]],
    "/v1/subscription_schedules": [["from_subscription"]],
    "/v1/subscription_schedules/{subscription_schedule}": [
        [],
        ["phases[0][items][0][price]", "phases[0][start_date]", "phases[0][end_date]"],
        [f"phases[{at}][items][0][price]" for at in (0, 1)]
        + ["phases[0][start_date]", "phases[0][end_date]"],
    ],
    "/v1/subscriptions": [["items[0][price]"]],
    "/v1/subscriptions/{subscription}": [[], [], ["items[0][id]", "items[0][price]"]],
}
_OLD = {
    "coupon": {"x-kind": "coupon"},
    "promotion_code": {"x-kind": "promotion_code"},
    "billing_cycle_anchor": {"enum": ["now", "unchanged"]},
    "phases[0][iterations]": {"type": "integer", "minimum": -1, "maximum": 10**17},
    "phases[0][coupon]": {"x-kind": "coupon"},
}
_PRICES = ["unit_amount=9900&recurring[interval]=year", "unit_amount=0&recurring[interval]=month"]
_UPCOMING = "/v1/invoices/upcoming"


def _fields(operation):
    if body := operation.get("requestBody"):
        (form,) = [it["schema"] for it in body["content"].values()]
        return form["properties"], form.get("required", [])
    query = [it for it in operation["parameters"] if it["in"] == "query"]
    return {it["name"]: it["schema"] for it in query}, [
        it["name"] for it in query if it["required"]
    ]


def _weight(method, path):
    deep = 12 if path == _ADVANCE else 5 if "subscription" in path or "preview" in path else 2
    return (
        0.2
        if method == "get"
        else 0.5
        if method == "delete"
        else deep
        if _BILLING.search(path)
        else 1
    )


_CALLS = [
    (method.upper(), path, operation, _weight(method, path))
    for path, operations in document()["paths"].items()
    for method, operation in operations.items()
]


class Walk:
    def __init__(self, random):
        self.random, self.sandbox, self.story = random, furnished(), []
        self.version = random.choice([None, None, *VERSIONS])
        for form in _PRICES:
            self.sandbox.call("POST /v1/prices", f"currency=eur&product_data[name]=Plan&{form}")
        timed = ids_in(State.load(self.sandbox.state).account, "subscription")[-1]
        if random.random() < 0.6:
            self.sandbox.call("POST /v1/subscription_schedules", f"from_subscription={timed}")

    def step(self):
        """Make one call. Returns its route, and its action."""
        random = self.random
        ((method, route, operation, _),) = random.choices(_CALLS, [it[-1] for it in _CALLS])
        self.account = State.load(self.sandbox.state).account
        self.chosen = {}
        self._choose_a_subscription()
        path = route.format_map(
            {
                it["name"]: self._value(it["name"], it["schema"])
                for it in operation["parameters"]
                if it["in"] == "path"
            }
        )
        properties, required = _fields(operation)
        extra = random.sample(
            list(properties), min(len(properties), random.choice([0, 0, 1, 1, 2, 3]))
        )
        keys = [
            *required,
            *random.choice(_USUAL.get(route, [[]]) if method == "POST" else [[]]),
            *extra,
        ]
        if self.version and random.random() < 0.15:
            keys.append(random.choice(list(_OLD)))
        form = {key: self._value(key, properties.get(key) or _OLD[key]) for key in keys}
        if route.endswith("create_preview") and self.version and random.random() < 0.5:
            method, path = "GET", _UPCOMING
            form = {re.sub(r"_details\[(\w+)\]", r"_\1", key): it for key, it in form.items()}
        self.sandbox.wait(random.choice([0, 0, 1, 60]))
        self.story.append(f"{method} {path} {'&'.join(f'{k}={v}' for k, v in form.items())}")
        sent = request(f"{method} {path}", urlencode(form).encode(), stripe_version=self.version)
        return f"{method} {route}", self.sandbox.finish(sent).action

    def _choose_a_subscription(self):
        """Most of a call is about one subscription, and mostly one whose time can pass."""
        account = self.account
        live = [it for it in account.subscriptions if not it.ended_at]
        timed = [it for it in live if account.clock_of(it.customer)]
        self.now, self.moments = int(self.sandbox.now.timestamp()), [NOW_SECONDS]
        if not live:
            return
        scheduled = [it for it in live if it.schedule]
        held = self.random.choice(live + timed * 3 + scheduled * 6)
        schedule, clock_id = account.schedule_of(held), account.clock_of(held.customer)
        self.now = next((it.frozen_time for it in account.clocks if it.id == clock_id), self.now)
        self.moments = [held.period_start, held.billed_until, held.cancel_at or self.now]
        phase = schedule and schedule.phases[schedule.current]
        self.chosen = {
            "subscription": held.id,
            "subscription_item": self.random.choice(held.items).id,
            "customer": held.customer,
            "subscription_schedule": schedule and schedule.id,
            "test_helpers.test_clock": clock_id,
            "phases[0][start_date]": phase and phase.start,
            "phases[0][end_date]": self.now + self.random.choice(_SPANS[:-2]),
            **dict.fromkeys(("amount", "credit_amount", "refund_amount"), 10),
            "price": self.random.choice(ids_in(account, "plan")),
            "invoice": next(
                (it.id for it in account.invoices[::-1] if it.subscription == held.id), None
            ),
        }

    def _value(self, key, schema):
        random, kind = self.random, schema.get("x-kind")
        if (usual := self.chosen.get(kind or key)) and random.random() < 0.8:
            return usual
        if kind:
            return random.choice(ids_in(self.account, kind)[-6:] or ["none"])
        if random.random() < 0.04:
            return ""
        if schema.get("x-moment"):
            words = [it for it in schema["examples"] if isinstance(it, str)]
            later = [self.now + span for span in _SPANS]
            return random.choice([*later, *self.moments * 2, *words * 3, 1, p.MAX_TIMESTAMP])
        if options := schema.get("enum") or schema.get("examples"):
            return random.choice(options)
        if schema["type"] == "integer":
            least, most = schema["minimum"], schema["maximum"]
            return random.choice(
                [least, most, *(n for n in (1, 1, 2, 7, 500, 500, -500) if least <= n <= most)]
            )
        return random.choice(["true", "false"]) if schema["type"] == "boolean" else "a"
