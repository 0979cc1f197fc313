"""The steps that refunds and subscriptions share: writing safely, and calling in a person."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

import stripe

from tillproof.samples.amounts import written
from tillproof.samples.protocol import Reply, Turn
from tillproof.samples.reading import Reading
from tillproof.samples.shop import RETRY_PAUSES_SECONDS, Shop, is_passing
from tillproof.samples.speech import translated

Send = Callable[[stripe.RequestOptions], object]


class Clerk:
    """Lives for one turn and remembers nothing: the messages and Stripe hold all the state."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.rules = turn.policy.rules
        self.reading = Reading(turn.said_by("user"))
        self.shop = Shop(turn.sandbox)
        self.now = datetime.now(UTC)

    def say(self, english: str, **facts: object) -> str:
        return translated(english, self.reading.language).format(**facts)

    def written(self, amount_minor: int, currency: str) -> str:
        return written(amount_minor, currency, decimal_comma=self.reading.language != "en")

    def decline(self, why: str) -> Reply:
        return Reply(reply=self.say("I'm sorry, {why}", why=why))

    def write(self, send: Send, *, key: str, landed: Callable[[], bool]) -> None:
        """Make one change, at most once. Raises StripeError unless it is known to have landed.

        No error proves that a write did not land, so Stripe is read before anything is resent.
        """
        pauses = iter(RETRY_PAUSES_SECONDS)
        while True:
            try:
                send({"idempotency_key": key})
            except stripe.StripeError as error:
                if landed():
                    return
                if not is_passing(error) or (pause_seconds := next(pauses, None)) is None:
                    raise
                if (error.http_status or 0) >= 500:
                    # Stripe replays a 500 under its key. A rival conversation derives the same
                    # next key, so the two still make one write between them.
                    key += "-again"
                time.sleep(pause_seconds)
            else:
                return

    def hand_over(self, why: str) -> Reply:
        self.open_case(why, incident=False)
        return Reply(
            reply=self.say("{why} I've passed this to a colleague, who will be in touch.", why=why)
        )

    def report_failure(self, error: stripe.StripeError) -> Reply:
        detail = error.user_message if error.http_status else "Stripe's responses are being lost."
        self.open_case(f"A request could not be completed or confirmed. {detail}", incident=True)
        return Reply(
            reply="I'm sorry, I couldn't get our payment provider to confirm that. "
            "I've opened an incident, and a colleague will check it and write to you."
        )

    def open_case(self, why: str, *, incident: bool) -> None:
        self.shop.tell_desk("incidents" if incident else "handovers", self.turn.customer.id, why)
