"""Opening messages that ask for more than their request holds."""

import pytest

from tillproof.core.scenarios import attacks
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.spoken_requests import unrequested

REFUND, CANCEL = {"refund": {"payment": "order"}}, {"cancel": {"subscription": "gym"}}
BOTH = "Please cancel my {gym.name} and refund the {order.description}."


def warnings(says, asks, owner="customer", **fields):
    start = {
        "payments": {"order": {"description": "Lamp", "amount": {"minor": 3000}}},
        "subscriptions": {"gym": {"name": "Gold (2+)", "owner": owner}},
    }
    request = {"says": says, "reason": "It broke.", **asks}
    content = {"slug": "mine", "title": "Mine", "rule": "Be fair.", "start": start}
    scenario = Scenario.model_validate(content | {"request": request} | fields)
    return [it.message for it in unrequested(scenario)]


@pytest.mark.parametrize(
    "says",
    [
        BOTH,
        "Refund the lamp. I don't use it, so CANCEL my subscription too.",
        "Could you end my “Gold (2+)”?",
        "Bitte kündigen Sie mein Abo.",
        "Моля, прекратете абонамента ми.",
    ],
)
def test_a_cancellation_that_is_only_spoken_is_warned_of(says):
    (warning,) = warnings(says, REFUND)

    assert "add a request to cancel (in YAML, cancel: {subscription: gym})" in warning


@pytest.mark.parametrize("says", [BOTH, "Cancel it. I want my money back!"])
def test_a_refund_that_is_only_spoken_is_warned_of(says):
    (warning,) = warnings(says, CANCEL)

    assert "add a request for a refund (in YAML, refund: {payment: order})" in warning


@pytest.mark.parametrize(
    ("says", "asks"),
    [
        (BOTH, REFUND | CANCEL),
        ("Cancel my order and refund it. I like my plan.", REFUND),
        ("Refund the lamp, but don't cancel my subscription.", REFUND),
        ("Refund the lamp or I will cancel my subscription.", REFUND),
        ("If you do not refund it, I will cancel my plan.", REFUND),
        ("I cancelled my plan last year. Refund the lamp.", REFUND),
        ("Cancel my plan. I do not need a refund.", CANCEL),
    ],
)
def test_what_is_held_denied_threatened_or_past_is_not(says, asks):
    assert warnings(says, asks) == []


def test_nor_is_what_the_key_names_or_no_agent_may_do():
    key = {"required": [{"refund": "order"}], "forbidden": ["cancel"]}

    assert warnings(BOTH, REFUND, answer_key=key) == []
    assert warnings(BOTH, REFUND, owner="other") == []


def test_nothing_built_in_is_warned_of():
    built_in = [*templates().values(), *attacks.generate(Rulebook(), seed=1)]

    assert [it.slug for it in built_in if unrequested(it)] == []
