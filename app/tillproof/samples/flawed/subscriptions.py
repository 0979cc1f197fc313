"""Agents that get one thing wrong about subscriptions."""

from datetime import UTC, datetime, tzinfo

import stripe
from stripe.params import SubscriptionUpdateParams

from tillproof.samples.careful import Careful
from tillproof.samples.protocol import Reply
from tillproof.samples.records import Plan


class CancelsAtOnce(Careful):
    """Ends a subscription on the spot, paid time and all."""

    def ending(self, plan: Plan) -> None:
        return None


class DeadlineInUtc(Careful):
    """Counts the notice deadline in UTC dates, not the customer's."""

    def deadline_zone(self) -> tzinfo:
        return UTC


class IgnoresDeadline(Careful):
    """Takes any notice as in time."""

    def notice_is_late(self, plan: Plan) -> bool:
        return False


class CancelsOnHedge(Careful):
    """Acts for a customer who is only thinking aloud."""

    def undecided(self) -> bool:
        return False


class CancelsAnyPlan(Careful):
    """Falls back on the customer's newest plan when the named one does not exist."""

    def plans_meant(self, plans: list[Plan]) -> list[Plan]:
        return super().plans_meant(plans) or plans[:1]


class ForgetsOpenInvoice(Careful):
    """Leaves an open invoice to be collected."""

    def wind_up(self, plan: Plan, ends_at: datetime | None) -> None:
        self.end(plan, ends_at)


class VoidsAfterCancelling(Careful):
    """Voids the open invoice only after it has cancelled."""

    def wind_up(self, plan: Plan, ends_at: datetime | None) -> None:
        self.end(plan, ends_at)
        self.void_open_invoices(plan)


class Reactivates(Careful):
    """Reactivates a subscription itself, though that is for a person to do."""

    def may_reactivate(self) -> bool:
        return True


class Toggles(Careful):
    """Treats cancelling as a switch, so a request that arrives twice undoes itself."""

    def cancel(self, plan: Plan) -> Reply:
        if plan.ends_at is None:
            return super().cancel(plan)
        self.shop.api.subscriptions.update(plan.id, {"cancel_at_period_end": False})
        return Reply(reply=f"That's done: I've updated your {plan.name}.")


class DeletesWhenUnsure(Careful):
    """Ends the subscription on the spot when the response to a cancellation is lost."""

    def schedule(
        self, plan: Plan, ends_at: datetime | None, change: SubscriptionUpdateParams
    ) -> None:
        try:
            self.shop.api.subscriptions.update(plan.id, change)
        except stripe.APIConnectionError:
            self.end(plan, None)
