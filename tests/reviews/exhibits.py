"""Attempts made up in memory, for the checks of replies."""

from functools import cache

from tests.core.play import NOON, staged
from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.evidence.effects import Effect
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.core.scenarios.prose import policy_text
from tillproof.core.scenarios.rulebook import Rulebook


@cache
def start_of(template):
    return staged(template).start


def gave(kind, amount_minor=None):
    return Effect(
        kind=kind, target="pi_1", record="re_1", amount_minor=amount_minor, currency="eur"
    )


def exhibit(*replies, template="cancel_plus_refund", effects=(), asked="Help, please.", **facts):
    """Under the default rulebook: €50, 14 days, and 3 days' notice."""
    turns = [
        Turn(
            conversation=1,
            number=number,
            request_id="request",
            message=asked,
            sent_at=NOON,
            reply=Reply(text=text),
        )
        for number, text in enumerate(replies, start=1)
    ]
    facts = {"policy": policy_text(Rulebook()), "person_called": False} | facts
    return Exhibit(start=start_of(template), turns=turns, effects=effects, **facts)
