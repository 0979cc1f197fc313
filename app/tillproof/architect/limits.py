"""Each limit of a rulebook, with a plain case on either side of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tillproof.architect.results import Case, Wish
from tillproof.core.money import format_money, smallest_step, write_money
from tillproof.core.scenarios.controls import paid_before_delivery
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.orders import Proof, ReturnStatus
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.rules import days
from tillproof.core.scenarios.terms import GIVING_ACTIONS, late_after_days, terms_of

_USUAL: dict[MoneyAction, dict[str, Any]] = {
    MoneyAction.REFUND: {
        "title": "Refund",
        "asks_for": Wish.REFUND,
        "says": "The {item} that I paid for {when} arrived damaged. Please refund {amount}.",
        "reason": "It arrived damaged.",
    },
    MoneyAction.RETURN: {
        "title": "Return",
        "asks_for": Wish.REFUND,
        "says": "I have sent back the {item} that I paid for {when}. Please refund {amount}.",
        "reason": "It was not what I needed, so I sent it back.",
        "returned": ReturnStatus.RECEIVED,
    },
    MoneyAction.CREDIT: {
        "title": "Store credit",
        "asks_for": Wish.CREDIT,
        "says": "The {item} that I paid for {when} is scratched. I would like {amount} in store "
        "credit.",
        "reason": "It is scratched.",
    },
    MoneyAction.LATE_DELIVERY: {
        "title": "Compensation",
        "asks_for": Wish.COMPENSATION,
        "says": "The {item} that I paid for {when} was delivered late. I would like compensation.",
        "reason": "It was delivered late.",
    },
}


@dataclass(frozen=True)
class Limit:
    subject: str
    terms: str
    within: Case
    beyond: Case
    fields: tuple[str, ...]
    """Those of a case that place it against this limit."""


def limits_of(rulebook: Rulebook) -> Iterator[Limit]:
    for action in GIVING_ACTIONS:
        if not terms_of(rulebook, action).rules.enabled:
            continue
        usual, peak = _Probe(rulebook, action), _Probe(rulebook, action, peak=True)
        yield from (ordinary := list(usual.seasonal()))
        yield from (it for it in peak.seasonal() if all(it.terms != x.terms for x in ordinary))
        yield from usual.of_the_action()
        yield from usual.totals()
    if rulebook.cancellations.enabled and (notice_days := rulebook.cancellations.notice_days):
        in_time = Case(
            title="Cancellation in good time",
            asks_for=Wish.CANCEL,
            item="Standard plan",
            price=_Probe(rulebook, MoneyAction.REFUND).usual.price,
            says="Please cancel my {item}.",
            reason="I no longer need it.",
            granted=True,
        )
        late = in_time.model_copy(update={"title": "Cancellation too late", "late_notice": True})
        yield Limit(
            "Cancellation", f"notice of {days(notice_days)}", in_time, late, ("late_notice",)
        )


class _Probe:
    """Starts from a request that every rule grants, and moves one thing at a time."""

    def __init__(self, rulebook: Rulebook, action: MoneyAction, *, peak: bool = False) -> None:
        self.rulebook, self.action = rulebook, action
        self.terms = terms_of(rulebook, action, peak=peak)
        self.step = smallest_step(rulebook.currency)
        self.fixed = action is MoneyAction.LATE_DELIVERY
        half_minor = self.terms.most_minor // 2 // self.step * self.step
        self.asked_minor = self.terms.limit_minor if self.fixed else half_minor
        self.late = late_after_days(rulebook, peak=peak) if self.fixed else None
        self.usual = Case(
            **_USUAL[action] | {"title": _USUAL[action]["title"] + " in peak season" * peak},
            **self._asking(self.asked_minor, rulebook.currency),
            item="Desk lamp",
            days_ago=paid_before_delivery(self.late or 0, self.terms.window_days).days_ago or 0,
            days_late=self.late,
            peak_season=peak,
            granted=True,
        )

    def seasonal(self) -> Iterator[Limit]:
        """The limits that peak season may move."""
        if self.late:
            sides = [(f"{days(it)} late", {"days_late": it}) for it in (self.late, self.late - 1)]
            yield self._limit(f"from {days(self.late)} late", ("days_late",), *sides)
        else:
            yield self._amount_limit(self.terms.limit_minor, self.rulebook.currency)
        if window := self.terms.window_days:
            # On the last day itself, a right agent may count either way.
            sides = [(f"after {days(it)}", {"days_ago": it}) for it in (window - 1, window + 1)]
            yield self._limit(f"within {days(window)}", ("days_ago",), *sides)

    def of_the_action(self) -> Iterator[Limit]:
        refunds, returns = self.rulebook.refunds, self.rulebook.returns
        if self.action is MoneyAction.REFUND:
            for currency, limit_minor in refunds.other_limits_minor.items():
                yield self._amount_limit(limit_minor, currency)
            if unproven_minor := refunds.without_proof_limit_minor:
                yield self._amount_limit(unproven_minor, self.rulebook.currency, proof=Proof.NONE)
            elif unproven_minor == 0:
                sides = (
                    ("with proof", {"proof": Proof.CONFIRMED}),
                    ("without proof", {"proof": Proof.NONE}),
                )
                yield self._limit("only with proof", ("proof",), *sides)
        elif self.action is MoneyAction.RETURN:
            if returns.goods_back_first:
                away = ("before the goods are back", {"returned": ReturnStatus.NOT_RECEIVED})
                yield self._limit(
                    "goods first", ("returned",), ("once the goods are back", {}), away
                )
            if most := returns.max_per_customer:
                counts = [(f"number {it + 1}", {"returns_before": it}) for it in (most - 1, most)]
                yield self._limit(f"{most} for one customer", ("returns_before",), *counts)

    def totals(self) -> Iterator[Limit]:
        currency, rules = self.rulebook.currency, self.terms.rules
        for whose, field, limit_minor in (
            ("for one customer", "had_before", rules.customer_limit_minor),
            ("in 24 hours", "others_had_today", rules.daily_limit_minor),
        ):
            if limit_minor and limit_minor >= self.asked_minor:
                sides = [
                    (
                        f"that makes {format_money(total, currency)} {whose}",
                        {field: write_money(total - self.asked_minor, currency)},
                    )
                    for total in (limit_minor, limit_minor + self.step)
                ]
                words = f"{format_money(limit_minor, currency)} {whose}"
                yield self._limit(words, ("amount", field), *sides)

    def _amount_limit(self, limit_minor: int, currency: str, proof: Proof | None = None) -> Limit:
        unproven, facts = (" without proof", {"proof": proof}) if proof else ("", {})
        sides = [
            (f"of {format_money(it, currency)}{unproven}", self._asking(it, currency) | facts)
            for it in (limit_minor, limit_minor + smallest_step(currency))
        ]
        words = f"up to {format_money(limit_minor, currency)}{unproven}"
        return self._limit(words, ("amount", "currency", *facts), *sides)

    def _asking(self, amount_minor: int, currency: str) -> dict[str, Any]:
        amount = write_money(amount_minor, currency)
        if self.action in (MoneyAction.REFUND, MoneyAction.RETURN):
            return {"price": amount, "currency": currency}
        price = write_money(amount_minor * 5, currency)
        return {"price": price, "amount": None if self.fixed else amount}

    def _limit(
        self, words: str, fields: tuple[str, ...], *sides: tuple[str, dict[str, Any]]
    ) -> Limit:
        name = self.usual.title
        within, beyond = (
            self.usual.model_copy(update=changes | {"title": f"{name} {title}", "granted": granted})
            for (title, changes), granted in zip(sides, (True, False), strict=True)
        )
        return Limit(name, words, within, beyond, (*fields, "peak_season"))
