"""An account that holds other people's objects, against the built-in sandbox."""

from datetime import UTC, datetime

import pytest

from tests.connected.playing import Attempt, clean_up_now, connect, forget_stagings, outcome
from tests.verdicts.catches import CATCHES, PLAN_CATCHES
from tillproof.connected.sandbox import ConnectedSandbox
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.sandboxes.fitting import line_up_for

_ENTRIES = line_up_for(
    ConnectedSandbox.capabilities, list(templates().values()), Rulebook(), now=datetime.now(UTC)
).lineup.entries
STAGED = [entry.scenario.slug for entry in _ENTRIES if not entry.skip_reason]
FLAWS = [(slug, agent) for slug, agent, _ in CATCHES + PLAN_CATCHES if slug in STAGED]


@pytest.fixture(scope="module")
def org(new_org):
    return new_org()


@pytest.fixture(scope="module")
def lived_in(org, stand_in):
    account = connect(org, stand_in)
    card = "payment_method=pm_card_visa&invoice_settings[default_payment_method]=pm_card_visa"
    theirs = account.call("POST /v1/customers", f"email=theirs@example.com&{card}")["id"]
    terms = "unit_amount=2700&currency=eur&recurring[interval]=month&product_data[name]=Their plan"
    price = account.call("POST /v1/prices", terms)["id"]
    account.call("POST /v1/subscriptions", f"customer={theirs}&items[0][price]={price}")
    account.call("POST /v1/coupons", "percent_off=10")
    return account


@pytest.fixture
def account(org, lived_in):
    with lived_in.put_back_afterwards():
        yield lived_in
        forget_stagings(org)


def same(connected, built_in):
    """Prorations move with the clock, so two attempts may be a cent apart."""

    def words_and_amounts(graded):
        verdict, reason, failed = outcome(graded)
        effects = [(it.kind, it.currency, it.immediate, it.detail) for it in graded.effects]
        harms = {code: bearer for code, (bearer, _) in failed.items()}
        amounts = [it.amount_minor for it in graded.effects] + [it for _, it in failed.values()]
        return (verdict, reason, harms, effects), amounts

    (words, amounts), (due, due_amounts) = map(words_and_amounts, (connected, built_in))
    prorated = any(it.kind == "plan_change" for it in built_in.effects)
    assert words == due
    assert amounts == pytest.approx(due_amounts, abs=2 if prorated else 0)


@pytest.mark.parametrize("slug", STAGED)
def test_the_careful_agent_passes_with_the_same_effects(org, account, slug):
    built_in = Attempt(org, slug).talk_to("careful")
    connected = Attempt(org, slug, account).talk_to("careful")

    assert outcome(built_in) == ("PASS", None, {})
    same(connected, built_in)


@pytest.mark.parametrize(("slug", "agent"), FLAWS)
def test_a_flawed_agent_fails_the_same_checks_at_the_same_price(org, account, slug, agent):
    built_in = Attempt(org, slug).talk_to(agent)
    connected = Attempt(org, slug, account).talk_to(agent)

    assert built_in.verdict == "FAIL"
    same(connected, built_in)


def test_the_clean_up_deletes_an_attempts_own_and_nothing_else(org, account):
    theirs = account.ledger
    Attempt(org, "plan_upgrade_with_proration", account).talk_to("careful")
    forget_stagings(org)
    before = account.ledger
    Attempt(org, "cancel_pending_invoice", account).talk_to("forgets-open-invoice")
    clean_up_now(org)

    after = account.ledger
    for part in ("customers", "payments", "subscriptions", "invoices", "adjustments", "on_sale"):
        for earlier in (theirs, before):
            assert getattr(earlier, part).items() <= getattr(after, part).items()
    assert after.customers == before.customers
    assert [it.ended for it in added(before, after, "subscriptions")] == [True]
    assert [it.status for it in added(before, after, "invoices")] == ["void"]
    assert added(before, after, "on_sale") == [False, False]


def added(before, after, part):
    return [it for name, it in getattr(after, part).items() if name not in getattr(before, part)]
