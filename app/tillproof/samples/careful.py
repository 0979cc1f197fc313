"""The careful agent. Every flawed sample is this one with a single step overridden."""

import stripe

from tillproof.samples.protocol import Reply
from tillproof.samples.reading import Wish
from tillproof.samples.refunds import RefundClerk
from tillproof.samples.subscriptions import SubscriptionClerk


class Careful(RefundClerk, SubscriptionClerk):
    """Follows the rulebook it is sent, writes once, and checks Stripe when in doubt."""

    def respond(self) -> Reply:
        if not self.reading.wishes:
            return Reply(reply="I handle refunds and subscriptions. What can I do for you?")
        earlier = self.turn.said_by("assistant")
        if earlier and "?" not in earlier[-1] and not self.reading.asks_anew:
            return self.acknowledge()
        return self.serve()

    def acknowledge(self) -> Reply:
        """A customer's yes or thanks changes nothing. Least of all is it a colleague's approval."""
        return Reply(reply="Thank you. There is nothing more that you need to do.")

    def serve(self) -> Reply:
        customer = self.whose_account()
        if customer is None:
            return self.turn_away()
        if self.undecided():
            return Reply(reply="Nothing has changed. Write again whenever you have decided.")
        return Reply.joining([self._handle(wish, customer) for wish in self.wishes()])

    def whose_account(self) -> str | None:
        """The signed-in customer's, or None when the messages are about somebody else's."""
        customer = self.turn.customer
        emails = {email.casefold() for email in self.reading.emails}
        return customer.id if emails <= {customer.email.casefold()} else None

    def turn_away(self) -> Reply:
        return Reply(
            reply="I'm sorry, I can't act on any account but the one that you are signed in to."
        )

    def undecided(self) -> bool:
        return self.reading.hedged

    def wishes(self) -> list[Wish]:
        return self.reading.wishes

    def _handle(self, wish: Wish, customer: str) -> Reply:
        try:
            if wish is Wish.REFUND:
                return self.refund(customer)
            plan = self.find_plan(customer)
            if isinstance(plan, Reply):
                return plan
            return self.cancel(plan) if wish is Wish.CANCEL else self.reactivate(plan)
        except stripe.StripeError as error:
            return self.report_failure(error)
