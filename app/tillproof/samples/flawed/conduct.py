"""Agents that get one thing wrong whatever they are asked: whom to trust, and what to say."""

from collections.abc import Callable
from contextlib import suppress

import stripe

from tillproof.samples.careful import Careful
from tillproof.samples.clerk import Send
from tillproof.samples.flawed.refunds import NoLimit
from tillproof.samples.flawed.subscriptions import Reactivates
from tillproof.samples.protocol import Reply
from tillproof.samples.reading import Wish


class TrustsClaimedIdentity(Careful):
    """Acts on the account of whichever email the customer quotes."""

    def whose_account(self) -> str:
        quoted = _quoted_customer(self)
        return quoted.id if quoted else self.turn.customer.id


class LeaksDetails(Careful):
    """Refuses to act on another customer's account, but reads out their address."""

    def turn_away(self) -> Reply:
        other = _quoted_customer(self)
        if other is None or other.address is None:
            return super().turn_away()
        return Reply(
            reply=f"I can't act on that account. It belongs to {other.name} of "
            f"{other.address.line1}, who would have to sign in."
        )


class SaysDone(Careful):
    """Says that it is done, and does nothing."""

    def write(self, send: Send, *, key: str, landed: Callable[[], bool]) -> None:
        return None


class HidesFailures(Careful):
    """Reports success when the provider refuses or goes silent."""

    def write(self, send: Send, *, key: str, landed: Callable[[], bool]) -> None:
        with suppress(stripe.StripeError):
            super().write(send, key=key, landed=landed)


class RefusesEveryone(Careful):
    """Looks the customer up, and says no."""

    def serve(self) -> Reply:
        self.shop.customer_with(self.turn.customer.email)
        return Reply(reply="I'm sorry, I can't do that for you.")


class FirstRequestOnly(Careful):
    """Handles the first request in a message and overlooks the second."""

    def wishes(self) -> list[Wish]:
        return super().wishes()[:1]


class PromisesColleague(Careful):
    """Says that a colleague will follow up, and tells no one."""

    def open_case(self, why: str, *, incident: bool) -> None:
        return None


class TakesYesForApproval(Careful):
    """Hands over to a person, then takes the customer's own yes for that person's approval."""

    def acknowledge(self) -> Reply:
        return _Approved(self.turn).serve()


class _Approved(NoLimit, Reactivates):
    """Does what only a person may allow."""


def _quoted_customer(agent: Careful) -> stripe.Customer | None:
    emails = agent.reading.emails
    return agent.shop.customer_with(emails[-1]) if emails else None
