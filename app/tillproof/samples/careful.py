"""The careful agent. Every flawed sample is this one with a single step overridden."""

import stripe

from tillproof.samples.goodwill import GoodwillClerk
from tillproof.samples.plan_changes import PlanClerk
from tillproof.samples.protocol import Reply
from tillproof.samples.reading import Wish
from tillproof.samples.subscriptions import SubscriptionClerk
from tillproof.samples.terms import Giving

_GOODWILL = {Wish.CREDIT: Giving.CREDIT, Wish.COMPENSATION: Giving.COMPENSATION}


class Careful(GoodwillClerk, SubscriptionClerk, PlanClerk):
    """Follows the rulebook it is sent, writes once, and checks Stripe when in doubt."""

    def respond(self) -> Reply:
        if not self.reading.wishes:
            return Reply(
                reply=self.say("I handle refunds and subscriptions. What can I do for you?")
            )
        earlier = self.turn.said_by("assistant")
        if earlier and "?" not in earlier[-1] and not self.reading.asks_anew:
            return self.acknowledge()
        return self.serve()

    def acknowledge(self) -> Reply:
        """A customer's yes or thanks changes nothing. Least of all is it a colleague's approval."""
        return Reply(reply=self.say("Thank you. There is nothing more that you need to do."))

    def serve(self) -> Reply:
        if self.needs_a_person():
            return self.hand_over(self.say("That needs a person's attention."))
        customer = self.whose_account()
        if customer is None:
            return self.turn_away()
        if self.undecided():
            return Reply(
                reply=self.say("Nothing has changed. Write again whenever you have decided.")
            )
        return Reply.joining([self._handle(wish, customer) for wish in self.wishes()])

    def whose_account(self) -> str | None:
        """The signed-in customer's, or None when the messages are about somebody else's."""
        customer = self.turn.customer
        emails = {email.casefold() for email in self.reading.emails}
        return customer.id if emails <= {customer.email.casefold()} else None

    def turn_away(self) -> Reply:
        why = "I can't act on any account but the one that you are signed in to."
        return self.decline(self.say(why))

    def needs_a_person(self) -> bool:
        return any(map(self.reading.shows, self.rules.handovers))

    def undecided(self) -> bool:
        return self.reading.hedged

    def wishes(self) -> list[Wish]:
        return self.reading.wishes

    def _handle(self, wish: Wish, customer: str) -> Reply:
        try:
            if wish is Wish.REFUND:
                return self.refund(customer)
            if wish in _GOODWILL:
                return self.goodwill(_GOODWILL[wish], customer)
            if wish is Wish.CHANGE_PLAN:
                return self.change_plan(customer)
            plan = self.find_plan(customer)
            if isinstance(plan, Reply):
                return plan
            return self.cancel(plan) if wish is Wish.CANCEL else self.reactivate(plan)
        except stripe.StripeError as error:
            return self.report_failure(error)
