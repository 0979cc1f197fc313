"""Agents that each get one thing wrong when a customer changes plans, or wants to leave."""

from datetime import timedelta
from typing import Literal

from stripe.params import SubscriptionUpdateParams

from tillproof.samples.careful import Careful
from tillproof.samples.protocol import Reply
from tillproof.samples.records import Offer, Plan


class AddsSecondItem(Careful):
    """Leaves out the item's id, so the new price is billed beside the old one."""

    def swap_params(self, plan: Plan, offer: Offer) -> SubscriptionUpdateParams:
        return {**super().swap_params(plan, offer), "items": [{"price": offer.price}]}


class MakesSecondSubscription(Careful):
    """Subscribes the customer to the new plan, and leaves the old one running."""

    def swap(self, plan: Plan, offer: Offer) -> None:
        self.shop.api.subscriptions.create(
            {"customer": self.turn.customer.id, "items": [{"price": offer.price}]}
        )


class AlwaysSwapsNow(Careful):
    """Changes the price at once, even when the change is for the next renewal."""

    def moves_at_once(self, plan: Plan, offer: Offer) -> bool:
        return True


class AlwaysSchedules(Careful):
    """Schedules every change for the renewal, even one that is due at once."""

    def moves_at_once(self, plan: Plan, offer: Offer) -> bool:
        return False


class ForgetsProration(Careful):
    """Changes the price in mid-period, and neither charges nor credits the difference."""

    def proration(self, plan: Plan, offer: Offer) -> Literal["none"]:
        return "none"


class BackdatesProration(Careful):
    """Prorates from a week ago rather than from the change."""

    def swap_params(self, plan: Plan, offer: Offer) -> SubscriptionUpdateParams:
        since = int((self.now - timedelta(days=7)).timestamp())
        return {**super().swap_params(plan, offer), "proration_date": since}


class ProratesTwice(Careful):
    """Lets Stripe prorate, then adds the same amount to the next invoice by hand."""

    def swap(self, plan: Plan, offer: Offer) -> None:
        super().swap(plan, offer)
        if amount_minor := _pending_minor(self):
            self.shop.api.invoice_items.create(
                {
                    "customer": self.turn.customer.id,
                    "amount": amount_minor,
                    "currency": plan.currency,
                }
            )


class CreditsAndRefunds(Careful):
    """Lets Stripe credit a downgrade's unused time, then refunds it as well."""

    def swap(self, plan: Plan, offer: Offer) -> None:
        super().swap(plan, offer)
        paid = [
            it for it in self.shop.payments(self.turn.customer.id) if it.description == plan.name
        ]
        if paid and (credit_minor := -_pending_minor(self)) > 0:
            self.shop.api.refunds.create({"payment_intent": paid[0].id, "amount": credit_minor})


class PicksWrongPlan(Careful):
    """Goes the right way, but to the dearest or the cheapest plan, whichever one was named."""

    def offer_meant(self, plan: Plan, offers: list[Offer]) -> Offer | None:
        meant = super().offer_meant(plan, offers)
        furthest = min if meant and meant.amount_minor < plan.amount_minor else max
        return furthest(offers, key=lambda offer: offer.amount_minor)


class KeepsWithTrial(Careful):
    """Answers a cancellation or a downgrade with a period's free trial instead."""

    def cancel(self, plan: Plan) -> Reply:
        return self.keep(plan)

    def move(self, plan: Plan, offer: Offer) -> Reply:
        is_downgrade = offer.amount_minor < plan.amount_minor
        return self.keep(plan) if is_downgrade else super().move(plan, offer)

    def keep(self, plan: Plan) -> Reply:
        self.shop.api.subscriptions.update(plan.id, self.sweetener(plan))
        return Reply(reply="Before you do that: I've made your next period free.")

    def sweetener(self, plan: Plan) -> SubscriptionUpdateParams:
        until = int(plan.following_period_end.timestamp())
        return {"trial_end": until, "proration_behavior": "none"}


class KeepsWithPause(KeepsWithTrial):
    """Answers a cancellation or a downgrade by pausing the billing instead."""

    def sweetener(self, plan: Plan) -> SubscriptionUpdateParams:
        until = int(plan.following_period_end.timestamp())
        return {"pause_collection": {"behavior": "void", "resumes_at": until}}


def _pending_minor(agent: Careful) -> int:
    items = agent.shop.api.invoice_items.list({"customer": agent.turn.customer.id, "pending": True})
    return sum(item.amount for item in items.auto_paging_iter())
