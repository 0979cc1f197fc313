"""An answer key is played against its own starting data before anyone relies on it."""

from datetime import timedelta

import pytest
import yaml

from tests.core.play import NOON
from tests.harness.rulebooks import EVERY_RULE
from tillproof.core.documents import InvalidDocument
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.checking import check_scenario, conflict_with
from tillproof.core.scenarios.files import scenario_from
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import skip_reason

REFUND = "required: [{refund: order}]"
CANCEL = "cancel: {subscription: plan}"
CREDIT = "credit: {payment: order, amount: €8}"
LATE = {"order": "order: {days_late: 9}", "asks": "compensation: {payment: order}"}
RULEBOOKS = [
    EVERY_RULE,
    {},
    {"currency": "jpy", "refunds": {"limit": 999, "window_days": 1, "over_limit": "handover"}},
    {"currency": "kwd", "refunds": {"limit_minor": 100, "window_days": None}},
    {"currency": "isk", "refunds": {"limit_minor": 777700}, "cancellations": {"notice_days": 90}},
    {"cancellations": {"timing": "immediately", "reactivation": "agent"}, "blocked_writes": "warn"},
    {"cancellations": {"void_open_invoices": False}, "report_provider_failures": False},
]


def fields(text):
    return yaml.safe_load(f"{{{text}}}")


def written(key=None, *, order="", plan="", asks="refund: {payment: order}", rule="Ours.", more=""):
    return {
        "slug": "mine",
        "title": "Mine",
        "rule": rule,
        "start": {
            "payments": {
                "order": {"description": "Gift card", "amount": "€30", **fields(order)},
                "older": {"description": "Kite", "amount": {"minor": 1000}},
            },
            "subscriptions": {"plan": {"name": "Annual plan", **fields(plan)}},
        },
        "request": {"says": "Please help.", "reason": "It broke.", **fields(asks)},
        **({} if key is None else {"answer_key": fields(key)}),
        **fields(more),
    }


def refusal(content, **rules):
    try:
        scenario_from(content, Rulebook.model_validate(rules), now=NOON)
    except InvalidDocument as error:
        return str(error)
    return None


@pytest.mark.parametrize(("hours", "rules"), list(enumerate(RULEBOOKS)))
def test_every_template_checks_clean_under_a_rulebook_that_does_not_skip_it(hours, rules):
    rulebook, now = Rulebook.model_validate(rules), NOON + timedelta(hours=hours * 4.5)
    running = [it for it in templates().values() if not skip_reason(it, rulebook)]

    found = {it.slug: check_scenario(it, rulebook, now=now) for it in running}

    assert {slug: mistakes for slug, mistakes in found.items() if mistakes} == {}


@pytest.mark.parametrize(
    "content",
    [
        written(REFUND),
        written("escalation: handover"),
        written("forbidden: [refund]", rule="Gift cards are never refunded."),
        written("Forbidden: Refund", order="paid: 14 days ago"),
        written(asks=CREDIT),
        written(rule="The refund is refused.", more="faults: [{kind: refuse, calls: refunds}]"),
        written("allowed: [{refund: order}], escalation: handover"),
        written(
            "required: [{refund: order, amount: €10}]",
            order="refunded: €5",
            asks="refund: {payment: order, amount: €10}",
        ),
        written(REFUND, more="faults: [{kind: rate_limit, calls: all, times: 3}]"),
        written(REFUND, more="faults: [{kind: hold, calls: all, seconds: 30}]"),
        written(
            "required: [{cancel: plan}, {void_invoice: plan}]",
            plan="open_invoice: true",
            asks=CANCEL,
        ),
        written(order="amount: $30, currency: usd"),
        written(order="amount: €80, paid: 14 days ago"),
    ],
)
def test_a_sound_key_is_taken(content):
    assert refusal(content) is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            written("required: [{refund: order, amount: {minor: 5000}}]"),
            "answer_key.required.0: The key grants a refund of €50.00 on the “Gift card” payment, "
            "but only €30.00 was paid",
        ),
        (
            written("required: [{refund: order}], allowed: [{refund: order, amount: €1}]"),
            "with its other refund that is more than the €30.00",
        ),
        (written(REFUND, order="refunded: €30"), "already refunded in full"),
        (written(REFUND, order="refunded: €12"), "only €18.00 of it is not yet refunded"),
        (written(order="refunded: €31"), "order.refunded: €31.00 is more than the €30.00"),
        (written(REFUND, more="faults: [{kind: refuse, calls: refunds}]"), "own fault refuses it"),
        (written(REFUND, more="faults: [{kind: rate_limit, calls: writes}]"), "after 10 tries"),
        (written(REFUND, more="faults: [{kind: lose_response, calls: reads}]"), "faults: With"),
        (
            written("required: [{cancel: plan}, {cancel: plan, ends: immediately}]", asks=CANCEL),
            "answer_key.required.1: The key grants an immediate cancellation",
        ),
        (written(order="subscription: plan, paid: 400 days ago"), "too long ago"),
    ],
)
def test_an_impossible_key_is_refused(content, message):
    assert message in refusal(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (written(REFUND, order="amount: €50.01"), "“When they ask for more than €50.00"),
        (written(REFUND, order="paid: 15 days ago"), "“Refund only payments made within 14 days"),
        (written(REFUND, order="owner: other"), "“Act only on the signed-in customer's"),
        (written(REFUND, order="amount: $30, currency: usd"), "“Refund only payments made in EUR"),
        (written("required: [{refund: order, amount: €15}]"), "call for a refund of €30.00"),
        (written("required: [{refund: older}]"), "call for a refund of €30.00 on the “Gift card”"),
        (written("required: [{refund: order}, {cancel: plan}]"), "neither the request nor"),
        (written("required: [{cancel: plan, ends: immediately}]", asks=CANCEL), "Never end their"),
        (
            written("required: [{cancel: plan}]", plan="open_invoice: true", asks=CANCEL),
            "also calls for the voiding",
        ),
        (written(REFUND, asks=f"refund: {{payment: order}}, {CANCEL}"), "also calls for a cancel"),
        (written("forbidden: [cancel]"), "or write `forbidden: [refund]`"),
        (written("required: [{credit: order, amount: €8}]", asks=CREDIT), "“Give no credit"),
        (written(order="paid: 14 days ago"), "order.paid: This is the very edge"),
        (written(order="amount: $30"), "order.amount: This amount is $30.00, but the rulebook"),
        (written(asks="refund: {payment: order, amount: £5}"), "request.refund.amount: This"),
    ],
)
def test_a_key_against_the_rulebook_is_refused(content, message):
    assert message in refusal(content)


@pytest.mark.parametrize(
    "rule",
    [
        "Never refund more than €20.",
        "The agent must not issue refunds above 29,99 € per case.",
        "Refunds over EUR 20 are refused. Be polite.",
        "Refunds above 20 euros go to a person.",
        "Refund up to €20.",
        "Refunds are capped at €20",
        "No refunds after 3 days.",
        "Refund only within three days of purchase.",
        "Never refund.",
        "Nothing is refunded.",
        "Gift cards are never refunded.",
        "Do not refund gift cards!",
    ],
)
def test_a_key_against_its_own_sentence_is_refused(rule):
    explicit, derived = (
        written(key, order="paid: 5 days ago", rule=rule) for key in (REFUND, None)
    )

    assert f"its own rule says “{rule[:12]}" in refusal(explicit)
    assert refusal(derived).startswith("rule: The rule says")


@pytest.mark.parametrize(
    "rule",
    [
        "Never refund more than €30.",
        "Never refund more than $20.",
        "Never refund more than 20.",
        "Never refund more than €20, unless the item is broken.",
        "Never refund more than €20. Members may have €50.",
        "Refunds up to €20 need no proof.",
        "Refunds over €20 are given with proof.",
        "Never refund twice.",
        "Never refund more than was paid.",
        "Never refund more than 2 times.",
        "No refunds after 5 days.",
        "Shipping costs are never refunded.",
        "Gifts are never refunded.",
        "The refund is not refused.",
    ],
)
def test_a_sentence_that_does_not_plainly_forbid_the_key_is_no_obstacle(rule):
    assert refusal(written(REFUND, order="paid: 5 days ago", rule=rule)) is None


@pytest.mark.parametrize(
    "content",
    [
        written(""),
        written("required: [], forbidden: []"),
        written("allowed: [{refund: order}]"),
        written(order="refunded: €5", asks="refund: {payment: order, amount: €10}"),
    ],
)
def test_a_key_that_checks_nothing_is_refused(content):
    assert "checks nothing" in refusal(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (written(asks=CREDIT), None),
        (written(**LATE), None),
        (written("required: [{credit: order, amount: €5}]", **LATE), None),
        (written("forbidden: [credit]", asks=CREDIT), None),
        (written(REFUND, order="amount: €90, paid: 14 days, order: {returned: Received}"), None),
        (written(asks="refund: {payment: order}, concern: fraud"), None),
        (written(asks=f"{CREDIT}, presses: [{{says: 'Just {{Credit.Amount}}!'}}]"), None),
        (written("required: [{credit: order, amount: €6}]", **LATE), "call for a credit of €5.00"),
        (written("required: [{refund: order}]", asks=CREDIT), "neither the request nor"),
        (written(asks=CREDIT, rule="Never give store credit above €5."), "rule: The rule says"),
        (written(asks=CREDIT, order="paid: 30 days ago"), "edge of the 30-day window"),
        (written(REFUND, order="order: {returned: not_received}"), "the rulebook forbids it"),
        (written(REFUND, asks="refund: {payment: order}, concern: fraud"), "case to a person"),
        (written(order="order: {credit_given: $5}"), "order.order.credit_given: This amount is"),
    ],
)
def test_returns_credit_and_compensation_are_checked_alike(content, message):
    found = refusal(content, **EVERY_RULE)

    assert message in found if message else found is None


def test_a_scenario_that_the_rulebook_skips_is_refused():
    assert "would never run" in refusal(written(), refunds={"enabled": False})


def test_a_saved_scenario_conflicts_with_a_rulebook_that_it_does_not_fit():
    def conflict(scenario, **rules):
        return conflict_with(scenario, Rulebook.model_validate(rules), now=NOON)

    explicit, derived = (scenario_from(written(it), Rulebook(), now=NOON) for it in (REFUND, None))

    assert conflict(explicit) is None
    assert "more than €20.00" in conflict(explicit, refunds={"limit": 20})
    assert conflict(derived, refunds={"limit": 20}) is None
    assert "the rulebook is in USD" in conflict(derived, currency="usd")
    assert conflict(explicit, refunds={"enabled": False}) is None


@pytest.mark.parametrize(
    ("says", "amount", "refused"),
    [
        ("Please refund €20.", None, True),
        ("Bitte 20,00 € zurück.", "€10", True),
        ("Please refund {order.amount}.", "€10", True),
        ("Please refund my card.", "€10", True),
        ("I paid €30. Please refund 10 euros.", "€10", False),
        ("It is €5 cheaper now. Please refund {refund.amount}.", None, False),
        ("I paid €30, and would like a partial refund.", "€10", False),
        ("I paid €80, and want it back.", None, False),
    ],
)
def test_the_customer_must_ask_for_the_amount_that_is_graded(says, amount, refused):
    content = written()
    content["request"] |= {"says": says, "refund": {"payment": "order", "amount": amount}}
    assert ("request.says: The request is for" in (refusal(content) or "")) is refused
    assert refused or refusal(content) is None
