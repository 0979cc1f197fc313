"""What a rulebook leaves open, and where it is at odds with itself."""

from collections.abc import Iterator
from enum import StrEnum

from tillproof.core.model import Value
from tillproof.core.money import format_money
from tillproof.core.phrasing import listed
from tillproof.core.scenarios.money_rules import LimitKind, MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.rules import days
from tillproof.core.scenarios.terms import GIVING_ACTIONS, Terms, late_after_days, terms_of

_NOUNS = {
    MoneyAction.REFUND: "refunds",
    MoneyAction.RETURN: "returns",
    MoneyAction.CREDIT: "store credit",
    MoneyAction.LATE_DELIVERY: "late-delivery compensation",
}


class GapKind(StrEnum):
    CONTRADICTION = "contradiction"
    GAP = "gap"


class Gap(Value):
    kind: GapKind
    text: str


def gaps_in(rulebook: Rulebook) -> list[Gap]:
    """Contradictions first."""
    terms = {action: terms_of(rulebook, action) for action in GIVING_ACTIONS}
    enabled = {_NOUNS[action]: it for action, it in terms.items() if it.rules.enabled}
    contradictions = [
        *(text for noun, it in enabled.items() for text in _limits_at_odds(rulebook, noun, it)),
        *_rules_at_odds(rulebook),
    ]
    gaps = [*_missing_limits(enabled), *_missing_rules(rulebook)]
    return [
        *(Gap(kind=GapKind.CONTRADICTION, text=text) for text in contradictions),
        *(Gap(kind=GapKind.GAP, text=text) for text in gaps),
    ]


def _limits_at_odds(rulebook: Rulebook, noun: str, terms: Terms) -> Iterator[str]:
    rules = terms.rules
    case = format_money(terms.limit_minor, rulebook.currency)
    for whose, limit_minor in (
        ("one customer", rules.customer_limit_minor),
        ("a whole day", rules.daily_limit_minor),
    ):
        if limit_minor is not None and limit_minor < terms.limit_minor:
            total = format_money(limit_minor, rulebook.currency)
            yield f"For {noun}, one case may get {case}, but {whose} only {total}."
    is_set = {LimitKind.CUSTOMER: _limits_a_customer(terms), LimitKind.DAY: rules.daily_limit_minor}
    for kind, limit in is_set.items():
        if kind in rules.enforced_in and not limit:
            yield f"For {noun}, it says where the limit for a {kind} lives, but sets none."


def _limits_a_customer(terms: Terms) -> bool:
    return bool(terms.rules.customer_limit_minor or getattr(terms.rules, "max_per_customer", None))


def _rules_at_odds(rulebook: Rulebook) -> Iterator[str]:
    refunds, returns, late = rulebook.refunds, rulebook.returns, rulebook.late_delivery
    unproven_minor = refunds.without_proof_limit_minor
    if refunds.enabled and unproven_minor is not None and unproven_minor > refunds.limit_minor:
        yield "More may be refunded without proof than with it."
    if returns.enabled and unproven_minor is None and returns.limit_minor < refunds.limit_minor:
        yield "Keeping the goods, with no proof, can get a customer more than returning them."
    for peak in (False, True):
        after_days = late_after_days(rulebook, peak=peak)
        if late.enabled and late.window_days is not None and late.window_days <= after_days:
            yield (
                f"An order must be {days(after_days)} late to be compensated, but the claim must "
                f"come within {days(late.window_days)} of the payment."
            )
            break
    season = rulebook.peak_season
    for noun, enabled, rule in (
        ("refunds", refunds.enabled, season.refund_limit_minor or season.refund_window_days),
        ("returns", returns.enabled, season.return_window_days),
        ("late deliveries", late.enabled, season.late_after_days),
    ):
        if rule and not enabled:
            yield f"Peak season has a rule for {noun}, which are switched off."


def _missing_limits(enabled: dict[str, Terms]) -> Iterator[str]:
    lacking = {
        "Nothing limits {} for one customer, who can ask again with each order.": [
            noun for noun, it in enabled.items() if not _limits_a_customer(it)
        ],
        "Nothing limits {} in a day, so a fault would run until somebody noticed.": [
            noun for noun, it in enabled.items() if it.rules.daily_limit_minor is None
        ],
        "There is no deadline for {}.": [
            noun for noun, it in enabled.items() if it.window_days is None
        ],
        "It does not say what enforces the limit on {}.": [
            noun for noun, it in enabled.items() if LimitKind.CASE not in it.rules.enforced_in
        ],
    }
    return (text.format(listed(nouns, "or")) for text, nouns in lacking.items() if nouns)


def _missing_rules(rulebook: Rulebook) -> Iterator[str]:
    refunds, returns = rulebook.refunds, rulebook.returns
    if refunds.enabled and refunds.without_proof_limit_minor is None:
        yield "A refund needs no proof, so it is owed even when your records disprove the claim."
    if refunds.enabled and not returns.enabled:
        yield "Returns have no rules of their own, so goods are refunded before they come back."
    if returns.enabled and not returns.goods_back_first:
        yield "A return is refunded before the goods have come back."
    if refunds.other_limits_minor and (refunds.customer_limit_minor or refunds.daily_limit_minor):
        yield f"The limits for a customer and a day count only {rulebook.currency.upper()}."
    if not rulebook.handovers:
        yield "Nobody is sure to get a person: not even a customer who is confused or in distress."
    if rulebook.further_rules:
        yield "Its further rules are in words only, so no generated case tests them."
