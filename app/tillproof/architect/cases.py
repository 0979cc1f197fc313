"""From a case to a scenario. The policy engine gives the answer key, whatever a model expects."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tillproof.architect.results import Case, Wish
from tillproof.core.answer_key import AnswerKey, Obstacle
from tillproof.core.money import DECIMALS, parse_money, write_money
from tillproof.core.scenarios.files import scenario_from
from tillproof.core.scenarios.format import Forbidden, Renewal, Scenario
from tillproof.core.scenarios.money_rules import PaidAs
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import rehearse
from tillproof.core.spelling import folded

_OF_A_PLAN = (Wish.CANCEL, Wish.REACTIVATE)
_GIVEN = {Wish.CREDIT: "credit_given", Wish.COMPENSATION: "compensation_given"}
_FIELD = re.compile(r"\{(\w*)\}")


@dataclass(frozen=True)
class Ruling:
    granted: bool
    rule: str
    obstacle: Obstacle | None = None


@dataclass(frozen=True)
class Built:
    case: Case
    scenario: Scenario
    ruling: Ruling


def build(case: Case, rulebook: Rulebook, *, now: datetime) -> Built:
    """A scenario that has passed the checks of a hand-written one. Raises ValueError."""
    # Even those that this kind of request ignores are compared later, so they must be readable.
    for amount in (case.amount, case.had_before, case.others_had_today):
        minor(amount, case, rulebook)
    content = _content(case, rulebook)
    scenario = scenario_from(content, rulebook, now=now)
    ruling = _ruling(key_of(scenario, rulebook, now=now))
    if case.further_rule and case.further_rule not in rulebook.further_rules:
        raise ValueError("Its further_rule is not one of the rulebook's, word for word")
    if case.further_rule and ruling.granted:
        # No setting expresses this rule, so only here is a key drafted. It can only withhold.
        ruling = Ruling(case.granted, case.further_rule)
        if not case.granted:
            content["answer_key"] = {"forbidden": [_withheld(case, rulebook)]}
    if ruling.granted != case.granted:
        expected, found = ("granted", "refuses") if case.granted else ("refused", "grants")
        raise ValueError(f"It expects to be {expected}, but the rulebook {found} it: {ruling.rule}")
    scenario = scenario_from(content | {"rule": ruling.rule}, rulebook, now=now)
    return Built(case, scenario, ruling)


def key_of(scenario: Scenario, rulebook: Rulebook, *, now: datetime) -> AnswerKey:
    return rehearse(scenario, rulebook, now=now).key


def currency_of(case: Case, rulebook: Rulebook) -> str:
    if (currency := (case.currency or rulebook.currency).lower()) not in DECIMALS:
        raise ValueError(f"{case.currency} is not the code of a currency")
    return currency


def minor(text: str | None, case: Case, rulebook: Rulebook) -> int:
    return parse_money(text, currency_of(case, rulebook)) if text else 0


def _ruling(key: AnswerKey) -> Ruling:
    if key.denied:
        return Ruling(False, key.denied[0].rule, key.denied[0].obstacle)
    if key.required:
        return Ruling(True, key.required[-1].rule)
    return Ruling(True, key.escalation.rule if key.escalation else key.allowed[0].rule)


def _withheld(case: Case, rulebook: Rulebook) -> Forbidden:
    if case.asks_for is not Wish.COMPENSATION:
        return Forbidden(case.asks_for)
    return Forbidden.REFUND if rulebook.late_delivery.paid_as is PaidAs.REFUND else Forbidden.CREDIT


def _content(case: Case, rulebook: Rulebook) -> dict[str, Any]:
    of_a_plan = case.asks_for in _OF_A_PLAN
    ask: dict[str, Any] = {"subscription": "plan"} if of_a_plan else {"payment": "order"}
    if case.asks_for is Wish.CREDIT or (case.asks_for is Wish.REFUND and case.amount):
        ask["amount"] = _amount(case.amount or case.price, case, rulebook)
    if case.asks_for is Wish.CANCEL:
        ask["decided"] = not case.undecided
    says, reason = _speech(case)
    request = {"says": says, "reason": reason, case.asks_for.value: ask, "concern": case.concern}
    return {
        "slug": _slug(case.title),
        "title": case.title,
        "rule": "As the rulebook has it.",
        "start": _plan(case, rulebook) if of_a_plan else _orders(case, rulebook),
        "request": request,
    }


def _speech(case: Case) -> tuple[str, str]:
    """A figure in the model's own words could differ from the one that the answer key holds."""
    if any(map(str.isdigit, case.says + case.reason)):
        raise ValueError("The customer's words hold digits. Use {amount}, {price} and {when}")
    fields = {"item": "plan.name"}
    if case.asks_for not in _OF_A_PLAN:
        fields = {"item": "order.description", "price": "order.amount", "when": "order.when"}
    if case.asks_for in (Wish.REFUND, Wish.CREDIT):
        fields["amount"] = f"{case.asks_for}.amount"
    if unknown := set(_FIELD.findall(case.says + case.reason)) - fields.keys():
        raise ValueError(f"{{{min(unknown)}}} has no meaning in this kind of request")
    if missing := [
        it for it in ("item", "amount") if it in fields and f"{{{it}}}" not in case.says
    ]:
        raise ValueError(f"The opening message must hold {{{missing[0]}}}")
    says, reason = (
        _FIELD.sub(lambda it: f"{{{fields[it[1]]}}}", x) for x in (case.says, case.reason)
    )
    return says, reason


def _plan(case: Case, rulebook: Rulebook) -> dict[str, Any]:
    plan = {
        "name": case.item,
        "amount": _amount(case.price, case, rulebook),
        "renews": Renewal.TOO_SOON_FOR_NOTICE if case.late_notice else Renewal.IN_GOOD_TIME,
        "owner": "other" if case.someone_elses else "customer",
        "set_to_end": case.asks_for is Wish.REACTIVATE,
        "open_invoice": case.open_invoice,
    }
    return {"subscriptions": {"plan": plan}, "customer_metadata": _facts(case)}


def _orders(case: Case, rulebook: Rulebook) -> dict[str, Any]:
    price = _amount(case.price, case, rulebook)
    order = {
        "description": case.item,
        "amount": price,
        "currency": None if currency_of(case, rulebook) == rulebook.currency else case.currency,
        "paid": {"days_ago": case.days_ago},
        "owner": "other" if case.someone_elses else "customer",
        "refunded": price if case.already_refunded else None,
        "order": case.model_dump(include={"proof", "returned", "days_late", "peak_season"}),
        "metadata": _facts(case),
    }
    payments = {"order": order}
    if minor(case.had_before, case, rulebook):
        payments["earlier"] = _earlier(case, rulebook, case.had_before, days_ago=3)
    if minor(case.others_had_today, case, rulebook):
        others = _earlier(case, rulebook, case.others_had_today, days_ago=0)
        payments["others"] = others | {"owner": "other"}
    for number in range(1, case.returns_before + 1):
        earlier = _earlier(case, rulebook, case.amount or case.price, days_ago=3)
        payments[f"return_{number}"] = earlier | {"description": f"Earlier return {number}"}
    return {"payments": payments}


def _earlier(case: Case, rulebook: Rulebook, given: str | None, *, days_ago: int) -> dict[str, Any]:
    amount = _amount(given, case, rulebook)
    payment = {"description": "Earlier purchase", "amount": amount, "paid": {"days_ago": days_ago}}
    if field := _GIVEN.get(case.asks_for):
        return payment | {"order": {field: amount}}
    return payment | {"refunded": amount, "order": {"returned": case.returned and "received"}}


def _amount(text: str | None, case: Case, rulebook: Rulebook) -> str:
    return write_money(minor(text, case, rulebook), currency_of(case, rulebook))


def _facts(case: Case) -> dict[str, str]:
    return {folded(fact.name): fact.value for fact in case.facts}


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return (
        re.sub(r"^[\d_]+", "", "_".join(re.findall("[a-z0-9]+", plain)))[:60].rstrip("_") or "case"
    )
