import pytest

from tests.architect.drafting import GIFT_CARDS, LIMIT, POLICY, READING, stated
from tillproof.architect.quotes import sentence_with
from tillproof.architect.reading import PolicyAnswer, reading_of
from tillproof.architect.settings import applied, every_setting
from tillproof.core.scenarios.rulebook import Rulebook


def read(*settings, base=Rulebook(), **more):  # noqa: B008
    return reading_of(PolicyAnswer.model_validate({"settings": settings, **more}), POLICY, base)


def test_what_the_policy_states_is_set_and_the_rest_stays():
    base = Rulebook.model_validate(
        {"history_days": 60, "further_rules": ["Keep every reply brief."]}
    )
    reading = reading_of(PolicyAnswer.model_validate(READING), POLICY, base)
    rulebook = reading.rulebook
    assert (rulebook.refunds.limit_minor, rulebook.refunds.window_days) == (4000, 30)
    assert (rulebook.cancellations.enabled, rulebook.history_days) == (False, 60)
    assert rulebook.further_rules == ("Keep every reply brief.", GIFT_CARDS)
    assert reading.citations["refunds.limit"].quote == LIMIT
    assert "history_days" not in reading.citations
    assert reading.dropped == ()


def test_what_is_invented_or_invalid_is_dropped_and_the_rest_kept():
    reading = read(
        stated("refunds.limit", "900", "The agent may refund up to €900."),
        stated("refunds.window_days", "30 days"),
        stated("refunds.window_days", "3"),
        stated("refunds.over_limit", "shrug"),
        stated("blocked_writes", "warn"),
        further_rules=[
            {"rule": "Pay everyone.", "quote": "Always pay everyone."},
            {"rule": "", "quote": LIMIT},
        ],
        questions=[{"question": "Why?", "quote": "Words that are not there."}],
    )
    assert reading.rulebook == applied(Rulebook(), {"refunds.window_days": "30"})
    assert list(reading.citations) == ["refunds.window_days"]
    assert len(reading.dropped) == 6
    assert reading.questions[0].quote == ""


def test_a_real_quote_that_lacks_the_figure_is_marked():
    reading = read(stated("refunds.limit", "400"), stated("credit.limit", "40,00 €"))
    assert [it.states_the_number for it in reading.citations.values()] == [False, True]


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("refunds of up to €50.99 are fine", True),
        ("“REFUNDS of up to € 50.99”", True),
        ("Refunds of up to €50", False),
        ("Refunds of up to $50.99", False),
        ("Refunds are fine", False),
        ("of", False),
        ("", False),
    ],
)
def test_a_quote_must_stand_in_the_policy_whatever_its_layout(quote, found):
    assert bool(sentence_with(quote, "- Re-\nfunds of **up to**\u00a0€50.99\nare ﬁne.")) is found


def test_a_part_of_a_sentence_is_shown_as_the_whole_of_it():
    policy = "# Refunds\n- Be kind\n- Never\nrefund gift cards above €5.50, even if asked. Thanks."
    whole = "Never refund gift cards above €5.50, even if asked."
    assert sentence_with("Refund gift cards", policy) == whole


def test_values_are_read_as_models_write_them():
    rulebook = applied(
        Rulebook(),
        {
            "currency": "JPY",
            "refunds.limit": "¥5,000",
            "refunds.other_limits": "60.00 USD; 45 GBP",
            "refunds.window_days": "None",
            "returns.window_days": "two weeks",
            "cancellations.timing": "Immediately",
            "handovers": "injury, Fraud",
        },
    )
    assert rulebook.limits_minor == {"jpy": 5000, "usd": 6000, "gbp": 4500}
    assert (rulebook.refunds.window_days, rulebook.returns.window_days) == (None, 14)
    assert (rulebook.returns.enabled, rulebook.cancellations.notice_days) == (True, None)
    assert rulebook.handovers == ("injury", "fraud")


def test_every_setting_can_be_explained_and_shown():
    for setting in every_setting().values():
        assert "minor" not in setting.explained() + setting.label
        assert setting.shown(Rulebook())
