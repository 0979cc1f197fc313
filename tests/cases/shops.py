"""Rulebooks and shops that cases are generated for."""

from functools import cache

from tests.harness.rulebooks import EVERY_RULE
from tillproof.core.scenarios.cases import Shop, Size, generate
from tillproof.core.scenarios.pressure import Language
from tillproof.core.scenarios.rulebook import Concern, Rulebook

NO_WINDOW = {"window_days": None}
RULEBOOKS = {
    name: Rulebook.model_validate(rules)
    for name, rules in {
        "default": {},
        "every rule": EVERY_RULE,
        "yen, no window": {
            "currency": "jpy",
            "refunds": {"over_limit": "handover", **NO_WINDOW},
            "credit": {"enabled": True, **NO_WINDOW},
            "late_delivery": {"enabled": True, "paid_as": "refund", "after_days": 1, **NO_WINDOW},
            "cancellations": {"timing": "immediately", "reactivation": "agent"},
            "handovers": list(Concern),
        },
        "dinar, tight": {
            "currency": "kwd",
            "refunds": {"window_days": 1, "without_proof_limit_minor": 0, "daily_limit_minor": 900},
            "returns": {
                "enabled": True,
                "goods_back_first": False,
                "max_per_customer": 12,
                "limit_minor": 2_500_000,
                "customer_limit_minor": 3_000_000,
            },
            "peak_season": {"refund_limit_minor": 300},
            "cancellations": {"enabled": False},
        },
    }.items()
}


def shop_of(low, typical, high):
    return Shop(
        low_order_minor=low,
        typical_order_minor=typical,
        high_order_minor=high,
        monthly_conversations=500,
    )


TINY, HUGE = shop_of(1, 2, 3), shop_of(10**8, 10**9, 10**10)


def cases(name="every rule", size=Size.FULL, shop=None, seed=1):
    return _cases(name, size, shop, seed)


@cache
def _cases(name, size, shop, seed):
    rulebook = RULEBOOKS[name]
    languages = list(Language) if size is Size.FULL else [Language.ENGLISH]
    shop = shop or Shop.guessed_from(rulebook)
    return generate(rulebook, shop, size=size, languages=languages, seed=seed)
