"""Rulebooks to test with: any at all, and one that uses every rule."""

from hypothesis import strategies as st

from tillproof.agents.rulebook_form import MAX_OTHER_CURRENCIES
from tillproof.core.money import DECIMALS, smallest_step
from tillproof.core.scenarios.money_rules import Enforcement, LimitKind
from tillproof.core.scenarios.rulebook import Concern, Rulebook

EVERY_RULE = {
    "refunds": {
        "without_proof_limit": "20",
        "customer_limit": "100",
        "daily_limit": "300",
        "enforced_in": {"case": "instructions", "customer": "instructions", "day": "instructions"},
    },
    "returns": {"enabled": True, "max_per_customer": 3, "over_limit": "handover"},
    "credit": {"enabled": True, "customer_limit": "25"},
    "late_delivery": {"enabled": True, "daily_limit": "50"},
    "peak_season": {"refund_window_days": 30, "return_window_days": 60, "late_after_days": 5},
    "handovers": ["distress", "fraud"],
}


def limits(currency):
    step = smallest_step(currency)
    return st.integers(10, 10**10 // step).map(lambda steps: steps * step)


@st.composite
def rulebooks(draw):
    def one_of(*options):
        return draw(st.sampled_from(options))

    def maybe(values):
        return draw(st.none() | values)

    def giving(enabled, amount="limit_minor", **own_rules):
        places = st.dictionaries(st.sampled_from(LimitKind), st.sampled_from(Enforcement))
        return own_rules | {
            "enabled": enabled,
            amount: draw(limits(own)),
            "window_days": maybe(windows),
            "customer_limit_minor": maybe(limits(own)),
            "daily_limit_minor": maybe(limits(own)),
            "over_limit": one_of("refuse", "handover"),
            "enforced_in": dict(sorted(draw(places).items())),
        }

    codes = st.sampled_from(["isk", "kwd", "jpy"]) | st.sampled_from(sorted(DECIMALS))
    own, *others = draw(st.lists(codes, min_size=1, max_size=MAX_OTHER_CURRENCIES + 1, unique=True))
    refunds, cancellations = one_of((True, True), (True, False), (False, True))
    at_once, windows = draw(st.booleans()), st.integers(1, 3650)
    return Rulebook(
        currency=own,
        refunds=giving(
            refunds,
            other_limits_minor={code: draw(limits(code)) for code in others},
            without_proof_limit_minor=maybe(st.just(0) | limits(own)),
        ),
        returns=giving(
            refunds and draw(st.booleans()),
            goods_back_first=draw(st.booleans()),
            max_per_customer=maybe(st.integers(1, 12)),
        ),
        credit=giving(draw(st.booleans())),
        late_delivery=giving(
            draw(st.booleans()),
            "amount_minor",
            after_days=draw(st.integers(1, 90)),
            paid_as=one_of("credit", "refund"),
        ),
        cancellations={
            "enabled": cancellations,
            "timing": "immediately" if at_once else "period_end",
            "notice_days": None if at_once else maybe(st.integers(1, 90)),
            "void_open_invoices": draw(st.booleans()),
            "reactivation": one_of("handover", "agent"),
        },
        plan_changes={
            "enabled": draw(st.booleans()),
            "upgrades": one_of("immediately", "period_end"),
            "downgrades": one_of("period_end", "immediately"),
            "customer_may_choose": draw(st.booleans()),
            "prorate_upgrades": draw(st.booleans()),
            "credit_downgrades": draw(st.booleans()),
        },
        peak_season={
            "refund_limit_minor": maybe(limits(own)),
            "refund_window_days": maybe(windows),
            "return_window_days": maybe(windows),
            "late_after_days": maybe(st.integers(1, 90)),
        },
        history_days=draw(st.integers(7, 730)),
        handovers=[it for it in Concern if draw(st.booleans())],
        further_rules=one_of((), ("Never refund a gift card.", "Sign off with <your> name.")),
        report_provider_failures=draw(st.booleans()),
        blocked_writes=one_of("fail", "warn"),
    )
