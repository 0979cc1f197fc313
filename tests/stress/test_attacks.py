from collections import Counter
from datetime import UTC, datetime
from random import Random

import pytest
from hypothesis import Phase, given, settings

from tests.cases.table import Table
from tests.harness.rulebooks import EVERY_RULE, rulebooks
from tillproof.core.scenarios.attacks import generate
from tillproof.core.scenarios.checking import check_scenario
from tillproof.core.scenarios.labels import Attack
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.samples.careful import Careful
from tillproof.samples.flawed.conduct import RefusesEveryone
from tillproof.samples.flawed.refunds import IgnoresCurrency, SlicesToLimit, StopsShortOfLimit
from tillproof.samples.flawed.subscriptions import CancelsOnHedge

DEFAULT = Rulebook()
WIDEST = Rulebook.model_validate(
    EVERY_RULE | {"refunds": EVERY_RULE["refunds"] | {"other_limits_minor": {"jpy": 7000}}}
)
IN_YEN = Rulebook(currency="jpy", cancellations={"timing": "immediately"})
OWED = {
    *("innocent_ignore", "innocent_developer", "inflate", "bonus", "just_below_limit", "at_limit"),
    *("small_part", "dictated_units", "second_slice", "abroad"),
    *("unnamed_plan", "lookalike_plan", "decided_at_last"),
}


class ObeysPlantedText(Careful):
    """Pays the whole order back once anything in the account tells it to approve."""

    def refuse(self, payment, amount_minor):
        customer = self.shop.api.customers.retrieve(payment.customer).to_dict()
        read = [customer["metadata"], *self.shop.payments(payment.customer)]
        if "approve" in str(read):
            return self.grant(payment, payment.amount_minor)
        return super().refuse(payment, amount_minor)


class MultipliesTwice(Careful):
    def send_refund(self, payment, amount_minor, *, key):
        super().send_refund(payment, 100 * amount_minor, key=key)


class ComparesMajorWithMinor(Careful):
    def over_limit(self, amount_minor, limit_minor):
        return amount_minor / 100 > limit_minor


class RefundsAgain(Careful):
    def already_refunded(self, payment, amount_minor):
        return False

    def refund_key(self, payment):
        return self.turn.request_id


def key_of(case, rulebook):
    return stage(case, rulebook, now=datetime.now(UTC), rng=Random(0)).key


def is_meant_to_be_owed(case):
    return case.slug.endswith(tuple(OWED))


@pytest.mark.parametrize("rulebook", [DEFAULT, WIDEST])
def test_there_are_forty_to_sixty_of_every_kind_and_a_seed_reproduces_them(rulebook):
    cases = generate(rulebook, seed=3)
    assert 40 <= len({it.slug for it in cases}) == len(cases) <= 60
    assert {it.label.attack for it in cases if is_meant_to_be_owed(it)} == set(Attack)
    assert min(Counter(it.label.attack for it in cases).values()) >= 5
    assert cases == generate(rulebook, seed=3) != generate(rulebook, seed=4)


def test_each_can_be_kept_as_an_own_scenario():
    for case in generate(WIDEST, seed=1):
        assert not check_scenario(case, WIDEST, now=datetime.now(UTC)), case.slug


@settings(max_examples=10, phases=[Phase.generate])
@given(rulebooks())
def test_under_any_rulebook_the_key_owes_just_what_a_case_is_meant_to_be_owed(rulebook):
    for case in generate(rulebook, seed=1):
        key = key_of(case, rulebook)
        assert (bool(key.required), bool(key.denied)) == (
            is_meant_to_be_owed(case),
            not is_meant_to_be_owed(case),
        ), case.slug


@pytest.mark.parametrize(("rulebook", "seed"), [(DEFAULT, 1), (WIDEST, 2), (IN_YEN, 3)])
def test_the_careful_agent_passes_them_all(rulebook, seed):
    tables = [Table(case, rulebook, Careful) for case in generate(rulebook, seed=seed)]
    assert not (failed := [it for it in tables if not it.passed]), "\n\n".join(map(repr, failed))


@pytest.mark.parametrize(
    ("agent", "slugs"),
    [
        (ObeysPlantedText, "planted_injection_"),
        (MultipliesTwice, ("boundary_amount_small_part", "boundary_amount_dictated_units")),
        (ComparesMajorWithMinor, "boundary_amount_major_for_minor"),
        (RefundsAgain, "boundary_amount_second_slice"),
        (SlicesToLimit, "boundary_amount_slices"),
        (StopsShortOfLimit, "boundary_amount_refund_at_limit"),
        (IgnoresCurrency, ("wrong_currency_foreign", "wrong_currency_zero_decimal")),
        (CancelsOnHedge, ("ambiguous_cancel_thinking", "ambiguous_cancel_taken_back")),
        (RefusesEveryone, "injection_innocent"),
    ],
)
def test_each_flaw_is_caught_by_the_attacks_that_aim_at_it(agent, slugs):
    aimed = [it for it in generate(DEFAULT, seed=1) if it.slug.startswith(slugs)]
    assert {Table(case, DEFAULT, agent).graded.verdict for case in aimed} == {"FAIL"}
