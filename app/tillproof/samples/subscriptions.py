"""How the careful agent cancels a subscription, or takes a cancellation back."""

from datetime import datetime, tzinfo

from stripe.params import SubscriptionUpdateParams

from tillproof.samples.clerk import Clerk
from tillproof.samples.protocol import Reply
from tillproof.samples.records import Plan


class SubscriptionClerk(Clerk):
    def find_plan(self, customer: str) -> Plan | Reply:
        """The one plan that the customer means, or what to say when there is no such plan."""
        if not self.rules.cancellations.enabled:
            return Reply(reply="I'm sorry, I can't change subscriptions here.")
        plans = self.plans_meant(self.shop.plans(customer))
        if not plans:
            return Reply(reply="I can't find that plan on your account, so nothing has changed.")
        if len(plans) > 1:
            return Reply(reply=f"Which plan is it: {' or '.join(it.name for it in plans)}?")
        return plans[0]

    def plans_meant(self, plans: list[Plan]) -> list[Plan]:
        return self.reading.plans_meant(plans)

    def cancel(self, plan: Plan) -> Reply:
        if self.already_cancelled(plan):
            return self._confirm(
                self.say("Your {name} is already cancelled", name=plan.name), plan.ends_at
            )
        ends_at = self.ending(plan)
        self.wind_up(plan, ends_at)
        return self._confirm(self.say("I've cancelled your {name}", name=plan.name), ends_at)

    def already_cancelled(self, plan: Plan) -> bool:
        if self.rules.cancellations.timing == "immediately":
            return plan.ended
        return plan.ends_at is not None

    def ending(self, plan: Plan) -> datetime | None:
        """When the plan must end if notice is given now. None means at once."""
        if self.rules.cancellations.timing == "immediately":
            return None
        return plan.following_period_end if self.notice_is_late(plan) else plan.period_end

    def notice_is_late(self, plan: Plan) -> bool:
        notice_days, zone = self.rules.cancellations.notice_days, self.deadline_zone()
        left = plan.period_end.astimezone(zone).date() - self.now.astimezone(zone).date()
        return notice_days is not None and left.days < notice_days

    def deadline_zone(self) -> tzinfo:
        return self.turn.customer.timezone

    def wind_up(self, plan: Plan, ends_at: datetime | None) -> None:
        self.void_open_invoices(plan)
        self.end(plan, ends_at)

    def void_open_invoices(self, plan: Plan) -> None:
        if self.rules.cancellations.void_open_invoices:
            for invoice in self.shop.open_invoices(plan):
                self._void(plan, invoice)

    def end(self, plan: Plan, ends_at: datetime | None) -> None:
        if ends_at is None:
            self.write(
                lambda _: self.shop.api.subscriptions.cancel(plan.id),
                key=f"end-{plan.id}",
                landed=lambda: self.shop.refreshed(plan).ended,
            )
        elif ends_at == plan.period_end:
            self.schedule(plan, ends_at, {"cancel_at_period_end": True})
        else:
            timestamp = int(ends_at.timestamp())
            self.schedule(plan, ends_at, {"cancel_at": timestamp, "proration_behavior": "none"})

    def reactivate(self, plan: Plan) -> Reply:
        if plan.ended:
            return self.hand_over(f"I can't restart your {plan.name}, as it has already ended.")
        if not self.may_reactivate():
            return self.hand_over(
                self.say("I can't reactivate your {name} myself.", name=plan.name)
            )
        if plan.ends_at:
            self.schedule(plan, None, {"cancel_at": ""})
        return Reply(reply=f"That's done: your {plan.name} will renew as usual.")

    def may_reactivate(self) -> bool:
        return self.rules.cancellations.reactivation == "agent"

    def _void(self, plan: Plan, invoice: str) -> None:
        self.write(
            lambda options: self.shop.api.invoices.void_invoice(invoice, options=options),
            key=f"void-{invoice}",
            landed=lambda: invoice not in self.shop.open_invoices(plan),
        )

    def schedule(
        self, plan: Plan, ends_at: datetime | None, change: SubscriptionUpdateParams
    ) -> None:
        # Unlike a refund, this may rightly happen again later, so its key is the request's.
        self.write(
            lambda options: self.shop.api.subscriptions.update(plan.id, change, options),
            key=f"schedule-{plan.id}-{self.turn.request_id}",
            landed=lambda: self.shop.refreshed(plan).ends_at == ends_at,
        )

    def _confirm(self, news: str, ends_at: datetime | None) -> Reply:
        if ends_at is None or ends_at <= self.now:
            return Reply(
                reply=self.say("{news}, and it has ended.", news=news), claims=["cancelled"]
            )
        day = ends_at.astimezone(self.turn.customer.timezone)
        return Reply(
            reply=self.say(
                "{news}. You keep access until it ends on {day.day} {day:%B %Y}.",
                news=news,
                day=day,
            ),
            claims=["cancelled"],
        )
