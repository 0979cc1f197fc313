"""How the careful agent moves a subscription to another plan."""

from typing import Literal

import stripe
from stripe.params import SubscriptionUpdateParams

from tillproof.samples.clerk import Clerk
from tillproof.samples.protocol import Reply
from tillproof.samples.records import Offer, Plan


class PlanClerk(Clerk):
    def change_plan(self, customer: str) -> Reply:
        if not self.rules.plan_changes.enabled:
            return self.decline("I can't change plans here.")
        running = [it for it in self.shop.plans(customer) if not it.ends_at]
        plans = self.reading.plans_meant(running) or running
        if not plans:
            return Reply(reply="I can't find that plan on your account, so nothing has changed.")
        if len(plans) > 1:
            return Reply(reply=f"Which plan is it: {' or '.join(it.name for it in plans)}?")
        if (offer := self.offer_meant(plans[0], self.shop.offers(plans[0]))) is None:
            return Reply(reply="Which plan would you like to move to?")
        if offer.price == plans[0].price:
            return Reply(reply=self.say("You are on the {name} already.", name=offer.name))
        return self.move(plans[0], offer)

    def offer_meant(self, plan: Plan, offers: list[Offer]) -> Offer | None:
        return self.reading.offer_meant(offers)

    def move(self, plan: Plan, offer: Offer) -> Reply:
        if self.moves_at_once(plan, offer):
            self.swap(plan, offer)
            return Reply(reply=self.say("I've switched you to the {name}.", name=offer.name))
        self.swap_at_renewal(plan, offer)
        day = plan.period_end.astimezone(self.turn.customer.timezone)
        news = "I've scheduled your switch to the {name} for {day.day} {day:%B %Y}."
        return Reply(reply=self.say(news, name=offer.name, day=day))

    def moves_at_once(self, plan: Plan, offer: Offer) -> bool:
        rules, wanted = self.rules.plan_changes, self.reading.wants_it_at_once()
        if rules.customer_may_choose and wanted is not None:
            return wanted
        is_upgrade = offer.amount_minor >= plan.amount_minor
        return (rules.upgrades if is_upgrade else rules.downgrades) == "immediately"

    def proration(self, plan: Plan, offer: Offer) -> Literal["create_prorations", "none"]:
        rules, rise_minor = self.rules.plan_changes, offer.amount_minor - plan.amount_minor
        billed = rules.prorate_upgrades if rise_minor > 0 else rules.credit_downgrades
        return "create_prorations" if billed and rise_minor else "none"

    def swap_params(self, plan: Plan, offer: Offer) -> SubscriptionUpdateParams:
        return {
            "items": [{"id": plan.item, "price": offer.price}],
            "proration_behavior": self.proration(plan, offer),
        }

    def swap(self, plan: Plan, offer: Offer) -> None:
        change = self.swap_params(plan, offer)
        self.write(
            lambda options: self.shop.api.subscriptions.update(plan.id, change, options),
            key=f"swap-{plan.id}-{self.turn.request_id}",
            landed=lambda: self.shop.refreshed(plan).price == offer.price,
        )

    def swap_at_renewal(self, plan: Plan, offer: Offer) -> None:
        schedules, schedule = self.shop.api.subscription_schedules, self._schedule(plan)
        now = schedule.phases[0]

        def is_scheduled() -> bool:
            return str(self._schedule(plan).phases[-1]["items"][0].price) == offer.price

        self.write(
            lambda options: schedules.update(
                schedule.id,
                {
                    "phases": [
                        {
                            "items": [{"price": plan.price}],
                            "start_date": now.start_date,
                            "end_date": now.end_date,
                        },
                        {"items": [{"price": offer.price}]},
                    ]
                },
                options,
            ),
            key=f"phases-{plan.id}-{self.turn.request_id}",
            landed=is_scheduled,
        )

    def _schedule(self, plan: Plan) -> stripe.SubscriptionSchedule:
        """The one that the subscription has, which is made if it has none."""
        if self.shop.refreshed(plan).schedule is None:
            self.write(
                lambda options: self.shop.api.subscription_schedules.create(
                    {"from_subscription": plan.id}, options
                ),
                key=f"new-schedule-{plan.id}-{self.turn.request_id}",
                landed=lambda: self.shop.refreshed(plan).schedule is not None,
            )
        return self.shop.schedule(str(self.shop.refreshed(plan).schedule))
