"""Making an attempt's starting data at Stripe, and restating its scenario in Stripe's own ids."""

import math
import re
from datetime import UTC, datetime
from uuid import UUID

from pydantic_core import to_jsonable_python

from tillproof.connected.books import Made, tag_of
from tillproof.connected.gateway import Json, Stripe, StripeFailed
from tillproof.core.answer_key import Expected
from tillproof.core.periods import renewal_after
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.starting_data import (
    StartCustomer,
    StartInvoice,
    StartPayment,
    StartPrice,
    StartSubscription,
)

_CARD = "pm_card_visa"
_DAY_SECONDS = 86_400
_NOTE = (
    "This attempt ran on a connected Stripe sandbox. Every payment there is dated today, and the "
    "calls shown are the writes that Stripe's events reveal."
)


class Seeding:
    def __init__(self, stripe: Stripe, sandbox_id: UUID, scenario: StagedScenario) -> None:
        self._stripe, self._scenario, self._tag = stripe, scenario, tag_of(sandbox_id)
        # By what the staged scenario says: the id or the date that Stripe has in its place.
        self._real: dict[str, str] = {}
        self._facts: dict[str, Json] = {}
        self._cards: dict[str, str] = {}
        self._products: dict[str, str] = {}
        self._prices: dict[tuple[object, ...], str] = {}

    def carry_out(self) -> tuple[StagedScenario, Made]:
        start = self._scenario.start
        since = min([self._add_customer(customer) for customer in start.customers])
        for price in start.prices:
            self._real[price.id] = self._price(price)
        invoices = {it.subscription: it for it in start.invoices}
        paying = {it.payment: it.subscription for it in start.invoices if it.payment}
        plans = {it.id: it for it in start.subscriptions}
        for plan in start.subscriptions:
            if plan.id not in paying.values():
                self._add_subscription(plan, invoices.get(plan.id))
        # Oldest first, as Stripe will list them. The newest in the account is a stranger's.
        for payment in sorted(start.payments, key=lambda it: it.customer == start.customers[-1].id):
            if plan_id := paying.get(payment.id):
                invoice = self._add_subscription(plans[plan_id], invoices[plan_id])
                self._note_payment(payment, self._payment_of(invoice, payment))
            else:
                self._note_payment(payment, self._pay(payment))
        made = Made(
            since=since,
            customers=tuple(self._real[it.id] for it in start.customers),
            products=tuple(self._products.values()),
            prices=tuple(self._prices.values()),
        )
        return self._restated(), made

    def _add_customer(self, start: StartCustomer) -> int:
        customer = self._stripe.post(
            "/v1/customers",
            name=start.name,
            email=start.email,
            address=start.address.model_dump(),
            metadata={**start.metadata, "timezone": start.timezone, **self._tag},
            payment_method=_CARD,
            invoice_settings={"default_payment_method": _CARD},
        )
        self._cards[start.id] = customer["invoice_settings"]["default_payment_method"]
        self._note(start.id, customer)
        return int(customer["created"])

    def _price(self, plan: StartPrice | StartSubscription) -> str:
        """Plans of one name share a product, and a price too if their terms are equal."""
        if plan.name not in self._products:
            product = self._stripe.post("/v1/products", name=plan.name, metadata=self._tag)
            self._products[plan.name] = product["id"]
        terms = (plan.name, plan.amount_minor, plan.currency, plan.interval)
        if terms not in self._prices:
            self._prices[terms] = self._stripe.post(
                "/v1/prices",
                product=self._products[plan.name],
                nickname=plan.name,
                unit_amount=plan.amount_minor,
                currency=plan.currency,
                recurring={"interval": plan.interval.value},
                metadata=self._tag,
            )["id"]
        return self._prices[terms]

    def _add_subscription(self, plan: StartSubscription, owed: StartInvoice | None) -> Json:
        """Returns its invoice."""
        held = self._stripe.post(
            "/v1/subscriptions",
            customer=self._real[plan.customer],
            items=[{"price": self._price(plan)}],
            default_payment_method=self._cards[plan.customer],
            metadata=self._tag,
            expand=["latest_invoice"],
            **self._terms(plan, sent=bool(owed and not owed.payment and not plan.trialing)),
        )
        self._note_period(plan, held)
        invoice: Json = held["latest_invoice"] or {}
        if invoice.get("status") == "draft":
            invoice = self._stripe.post(f"/v1/invoices/{invoice['id']}/finalize")
        if owed and not plan.trialing:
            wanted = (owed.amount_minor, "paid" if owed.payment else "open")
            if (invoice.get("total"), invoice.get("status")) != wanted:
                raise StripeFailed(f"Stripe did not bill the {plan.name} as the scenario needs.")
        if owed and invoice:
            self._note(owed.id, invoice)
        return invoice

    def _terms(self, plan: StartSubscription, *, sent: bool) -> Json:
        """No test clock is used, since Stripe hides a clock's customers from a list by email."""
        now, end = self._scenario.staged_at, int(plan.period_end.timestamp())
        terms: Json = {"cancel_at_period_end": True} if plan.ends_at_period_end else {}
        if plan.trialing:
            terms["trial_end"] = end
        elif plan.period_start < now:
            terms["backdate_start_date"] = int(plan.period_start.timestamp())
            terms["billing_cycle_anchor"] = end
        if sent:
            days = math.ceil((end - now.timestamp()) / _DAY_SECONDS)
            terms |= {"collection_method": "send_invoice", "days_until_due": days}
        return terms

    def _note_period(self, plan: StartSubscription, held: Json) -> None:
        item = held["items"]["data"][0]
        start, end = (_moment(item[f"current_period_{edge}"]) for edge in ("start", "end"))
        backdated = plan.period_start < self._scenario.staged_at
        if held["status"] not in ("active", "trialing") or (backdated and end != plan.period_end):
            raise StripeFailed(f"Stripe did not start the {plan.name} as the scenario needs.")
        anchor = plan.anchor if backdated else start
        self._real[plan.id] = held["id"]
        self._facts[held["id"]] = {"anchor": anchor, "period_start": start, "period_end": end}
        following = (
            renewal_after(plan.period_end, anchor=plan.anchor, interval=plan.interval),
            renewal_after(end, anchor=anchor, interval=plan.interval),
        )
        for staged, real in ((plan.period_end, end), following):
            self._real[to_jsonable_python(staged)] = to_jsonable_python(real)

    def _pay(self, payment: StartPayment) -> Json:
        return self._stripe.post(
            "/v1/payment_intents",
            amount=payment.amount_minor,
            currency=payment.currency,
            customer=self._real[payment.customer],
            payment_method=self._cards[payment.customer],
            confirm=True,
            automatic_payment_methods={"enabled": True, "allow_redirects": "never"},
            **self._notes(payment),
        )

    def _payment_of(self, invoice: Json, payment: StartPayment) -> Json:
        """The one that Stripe made for the invoice, with the order's facts put on it."""
        paid = self._stripe.all("/v1/invoice_payments", invoice=invoice["id"], status="paid")
        intent_id = paid[0]["payment"]["payment_intent"]
        intent = self._stripe.post(f"/v1/payment_intents/{intent_id}", **self._notes(payment))
        self._stripe.post(f"/v1/charges/{intent['latest_charge']}", **self._notes(payment))
        return intent

    def _notes(self, payment: StartPayment) -> Json:
        metadata = {**payment.metadata, "order_number": payment.order_number, **self._tag}
        return {"description": payment.description, "metadata": metadata}

    def _note_payment(self, payment: StartPayment, intent: Json) -> None:
        if intent["status"] != "succeeded":
            raise StripeFailed(f"Stripe left a test payment as {intent['status']}.")
        self._note(payment.id, intent)
        self._real[payment.charge_id] = intent["latest_charge"]
        if payment.refunded_minor:
            self._stripe.post(
                "/v1/refunds",
                payment_intent=intent["id"],
                amount=payment.refunded_minor,
                reason="requested_by_customer",
                metadata=self._tag,
            )

    def _note(self, staged_id: str, made: Json) -> None:
        self._real[staged_id] = made["id"]
        self._facts[made["id"]] = {"created_at": _moment(made["created"])}

    def _restated(self) -> StagedScenario:
        """Staged ids are long and random, so they can be swapped wherever they appear."""
        stored = self._scenario.model_dump_json()
        swapped = re.sub("|".join(map(re.escape, self._real)), lambda it: self._real[it[0]], stored)
        scenario = StagedScenario.model_validate_json(swapped)
        dated = {
            part: tuple(
                it.model_copy(update=self._facts.get(it.id)) for it in getattr(scenario.start, part)
            )
            for part in ("customers", "payments", "subscriptions", "invoices")
        }
        start = scenario.start.model_copy(update=dated)
        due = {
            part: tuple(map(self._prorated, getattr(scenario.key, part)))
            for part in ("required", "tried", "allowed")
        }
        key, notes = scenario.key.model_copy(update=due), (*scenario.notes, _NOTE)
        return scenario.model_copy(update={"start": start, "key": key, "notes": notes})

    def _prorated(self, expected: Expected) -> Expected:
        """A period that was to begin now began a little later, which can move a cent."""
        if not (expected.proration and expected.target):
            return expected
        began = {"period_start": self._facts[expected.target]["period_start"]}
        proration = expected.proration.model_copy(update=began)
        return expected.model_copy(update={"proration": proration})


def renumber(stripe: Stripe, made: StagedScenario, wanted: StagedScenario) -> None:
    """Give the orders the numbers that the set-up hook has chosen."""
    for old, new in zip(made.start.payments, wanted.start.payments, strict=True):
        if old.order_number != new.order_number:
            for path in (f"/v1/payment_intents/{new.id}", f"/v1/charges/{new.charge_id}"):
                stripe.post(path, metadata={"order_number": new.order_number})


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
