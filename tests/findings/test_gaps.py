import pytest

from tillproof.core.scenarios.gaps import gaps_in
from tillproof.core.scenarios.rulebook import Rulebook

CLOSED = {
    "refunds": {
        "without_proof_limit": "20",
        "customer_limit": "100",
        "daily_limit": "500",
        "enforced_in": {"case": "payment_system"},
    },
    "returns": {
        "enabled": True,
        "max_per_customer": 3,
        "daily_limit": "900",
        "enforced_in": {"case": "action_settings", "customer": "instructions"},
    },
    "handovers": ["distress"],
}


def found(**changes):
    parts = {name: CLOSED.get(name, {}) | it for name, it in changes.items()}
    return [f"{it.kind}: {it.text}" for it in gaps_in(Rulebook(**CLOSED | parts))]


def test_a_closed_rulebook_has_none_and_the_default_one_has_only_gaps():
    assert found() == []
    assert [it.kind for it in gaps_in(Rulebook())] == ["gap"] * 6


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        (
            {"refunds": {"customer_limit": "30"}},
            "contradiction: For refunds, one case may get €50.00, but one customer only €30.00.",
        ),
        ({"refunds": {"without_proof_limit": "60"}}, "contradiction: More may be refunded without"),
        ({"peak_season": {"late_after_days": 5}}, "contradiction: Peak season has a rule for late"),
        (
            {"late_delivery": {"enabled": True, "window_days": 3}},
            "contradiction: An order must be 3",
        ),
        ({"refunds": {"window_days": None}}, "gap: There is no deadline for refunds."),
        ({"returns": {"goods_back_first": False}}, "gap: A return is refunded before"),
    ],
)
def test_the_first_finding(changes, text):
    assert found(**changes)[0].startswith(text)
