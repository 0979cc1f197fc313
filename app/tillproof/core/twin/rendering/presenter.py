"""From a handler's result to the body of its response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tillproof.core.twin.account import Account
from tillproof.core.twin.rendering import invoices, payments, sessions, subscriptions, timing
from tillproof.core.twin.rendering.expansion import Path, expand, plan_path
from tillproof.core.twin.rendering.view import Json, Shape, View
from tillproof.core.twin.routes import Deleted, Page, Result, Route, SearchPage

SHAPES: Mapping[str, Shape] = {
    "account": payments.account,
    "charge": payments.charge,
    "coupon": subscriptions.coupon,
    "credit_note": invoices.credit_note,
    "credit_note_line_item": invoices.credit_line,
    "customer": payments.customer,
    "customer_balance_transaction": payments.balance_entry,
    "discount": subscriptions.discount,
    "invoice": invoices.invoice,
    "invoice_payment": invoices.invoice_payment,
    "invoiceitem": invoices.invoice_item,
    "line_item": invoices.invoice_line,
    "payment_intent": payments.payment_intent,
    "payment_method": payments.card,
    "plan": subscriptions.plan,
    "price": subscriptions.price,
    "product": subscriptions.product,
    "promotion_code": subscriptions.promotion_code,
    "refund": payments.refund,
    "subscription": subscriptions.subscription,
    "subscription_item": subscriptions.subscription_item,
    "billing_portal.session": sessions.portal_session,
    "checkout.session": sessions.checkout,
    "dispute": payments.dispute,
    "event": timing.event,
    "item": sessions.purchase,
    "subscription_schedule": timing.schedule,
    "test_helpers.test_clock": timing.clock,
}


@dataclass(frozen=True)
class Presenter:
    route: Route
    shapes: Mapping[str, Shape]
    paths: Sequence[Path]
    counts: bool

    @classmethod
    def plan(
        cls, route: Route, shapes: Mapping[str, Shape], expansions: Sequence[str]
    ) -> "Presenter":
        """Check `expand` before anything runs. Raises Refusal or Gap."""
        counts = route.paged and "total_count" in expansions and route.pattern.endswith("/search")
        paths = [
            plan_path(text, route.returns, shapes, paged=route.paged)
            for text in expansions
            if not (counts and text == "total_count")
        ]
        return cls(route, shapes, paths, counts)

    def present(self, result: Result, account: Account, *, url: str, now: int) -> Json:
        view, kind = View(account, now, self.shapes), self.route.returns
        if isinstance(result, Deleted):
            return {"id": result.id, "object": kind.name, "deleted": True}
        if isinstance(result, Page):
            data = [view.render(kind, record) for record in result.records]
            body = {"object": "list", "data": data, "has_more": result.has_more, "url": url}
        else:
            body = view.render(kind, result)
        if isinstance(result, SearchPage):
            body |= {"object": "search_result", "next_page": result.next_page}
            if self.counts:
                body["total_count"] = result.total_count
        for path in self.paths:
            expand(view, body, path)
        return body
