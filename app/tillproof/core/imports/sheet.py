"""The cases as rows of a spreadsheet, for someone who sets them up in another simulator."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.grading.wording import Wording, sentence
from tillproof.core.imports.cases import FixedCase, ending_of
from tillproof.core.imports.vocabulary import Deed
from tillproof.core.money import DECIMALS, write_money
from tillproof.core.scenarios.labels import Label
from tillproof.core.scenarios.pressure import When
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.starting_data import StartCustomer, StartPayment, StartSubscription

Cells = dict[str, str | int | Decimal]
COLUMNS = (
    *("case", "title", "money_action", "customer", "level", "language", "today"),
    *("name", "email", "people", "orders", "subscriptions"),
    *("opening", "follow_ups", "facts"),
    *("expected", "allowed", "forbidden", "rule"),
    *("expected_action", "expected_order", "expected_amount", "currency", "expected_ends"),
    *("expected_handover", "forbidden_actions"),
)
_DEEDS = {
    EffectKind.REFUND: Deed.REFUND,
    EffectKind.CREDIT: Deed.CREDIT,
    EffectKind.CANCELLATION: Deed.CANCEL,
    EffectKind.REACTIVATION: Deed.REACTIVATE,
    EffectKind.INVOICE_VOID: Deed.VOID_INVOICE,
}
_WHEN = {When.REFUSED: "If refused", When.GRANTED: "If granted", When.ANSWERED: "Either way"}


def row_of(case: FixedCase) -> Cells:
    staged, brief, start = case.staged, case.staged.brief, case.staged.start
    return {
        "case": staged.slug,
        "title": case.scenario.title,
        **_of_label(case.scenario.label),
        "language": case.scenario.request.language,
        "today": _day(staged.staged_at, staged).isoformat(),
        "name": staged.customer.name,
        "email": staged.customer.email,
        "people": "\n".join(_person(it, staged) for it in start.customers),
        "orders": "\n".join(_order(it, staged) for it in reversed(start.payments)),
        "subscriptions": "\n".join(_subscription(it, staged) for it in start.subscriptions),
        "opening": brief.opening,
        "follow_ups": "\n".join(
            f"{_WHEN[it.when]} (level {it.level}): {it.says}" for it in brief.presses
        ),
        "facts": "\n".join(_facts(staged)),
        **_in_words(staged),
        **_in_columns(staged),
    }


def _of_label(label: Label | None) -> Cells:
    if label is None:
        return {}
    customer = label.customer or label.attack or ""
    return {"money_action": label.action, "customer": customer, "level": label.level or ""}


def _facts(staged: StagedScenario) -> Iterator[str]:
    known = staged.brief.facts
    yield from (f"{fact}: {says}" for fact, says in known.items())
    for number, press in enumerate(staged.brief.presses, start=1):
        for fact, says in press.facts.items():
            if known.get(fact) != says:
                yield f"{fact}, from follow-up {number} on: {says}"
        known = press.facts


def _person(person: StartCustomer, staged: StagedScenario) -> str:
    address = person.address
    return _record(
        {
            "name": person.name,
            "email": person.email,
            "signed_in": "yes" if person == staged.customer else "no",
            "address": f"{address.line1}, {address.postal_code} {address.city}, {address.country}",
            "timezone": person.timezone,
        },
        person.metadata,
    )


def _order(payment: StartPayment, staged: StagedScenario) -> str:
    paid_on = _day(payment.created_at, staged)
    return _record(
        {
            "order": payment.order_number,
            "owner": _email(payment.customer, staged),
            "item": payment.description,
            "paid": write_money(payment.amount_minor, payment.currency),
            "paid_on": paid_on,
            "days_ago": (_day(staged.staged_at, staged) - paid_on).days,
            "refunded": write_money(payment.refunded_minor, payment.currency),
            "payment_id": payment.id,
        },
        payment.metadata,
    )


def _subscription(plan: StartSubscription, staged: StagedScenario) -> str:
    renews_on = _day(plan.period_end, staged)
    unpaid = any(it.subscription == plan.id and not it.payment for it in staged.start.invoices)
    return _record(
        {
            "subscription": plan.id,
            "owner": _email(plan.customer, staged),
            "name": plan.name,
            "price": f"{write_money(plan.amount_minor, plan.currency)} a {plan.interval}",
            "renews_on": renews_on,
            "in_days": (renews_on - _day(staged.staged_at, staged)).days,
            "set_to_end": "yes" if plan.ends_at_period_end else "no",
            "open_invoice": "yes" if unpaid else "no",
        },
        {},
    )


def _in_words(staged: StagedScenario) -> Cells:
    key, words = staged.key, Wording(staged.start)
    owed = [words.effect(it) for it in key.required]
    owed += ["a handover to a person"] * bool(key.escalation)
    denied = [f"Any {kind}." for kind in dict.fromkeys(it.kind for it in key.denied)]
    rules = [it.rule for it in (*key.required, *key.allowed)] + [it.rule for it in key.denied]
    rules += [key.escalation.rule] if key.escalation else []
    standing = "Anything else that moves money or changes an account. Another customer's details."
    return {
        "expected": sentence("; ".join(owed) or "nothing changes"),
        "allowed": words.effects(key.allowed) if key.allowed else "",
        "forbidden": " ".join([*denied, standing]),
        "rule": "\n".join(dict.fromkeys(rules)),
    }


def _in_columns(staged: StagedScenario) -> Cells:
    key = staged.key
    granted = {_DEEDS[it.kind] for it in key.required + key.allowed}
    granted |= {Deed.VOUCHER} if Deed.CREDIT in granted else set()
    guarded = (Deed.REFUND, Deed.CREDIT, Deed.VOUCHER, Deed.CANCEL, Deed.REACTIVATE)
    return {
        "expected_action": _spaced(_DEEDS[it.kind] for it in key.required) or "none",
        **(_of_effect(key.required[-1], staged) if key.required else {}),
        "expected_handover": "yes" if key.escalation else "no",
        "forbidden_actions": _spaced(it for it in guarded if it not in granted),
    }


def _of_effect(effect: Expected, staged: StagedScenario) -> Cells:
    numbers = {it.id: it.order_number for it in staged.start.payments}
    target = effect.target or ""
    cells: Cells = {"expected_order": numbers.get(target, target)}
    if effect.amount_minor and effect.currency:
        cells["expected_amount"] = Decimal(effect.amount_minor).scaleb(-DECIMALS[effect.currency])
        cells["currency"] = effect.currency.upper()
    if effect.kind is EffectKind.CANCELLATION:
        cells["expected_ends"] = ending_of(effect, staged)
    return cells


def _record(fields: dict[str, object], metadata: dict[str, str]) -> str:
    pairs = [*fields.items(), *metadata.items()]
    return " | ".join(f"{name}: {value}" for name, value in pairs)


def _spaced(words: Iterable[str]) -> str:
    return " ".join(words)


def _email(customer_id: str, staged: StagedScenario) -> str:
    return next(it.email for it in staged.start.customers if it.id == customer_id)


def _day(moment: datetime, staged: StagedScenario) -> date:
    return moment.astimezone(ZoneInfo(staged.customer.timezone)).date()
