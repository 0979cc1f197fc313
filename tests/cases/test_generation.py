"""The cases of a stress test: how many there are, and that each means what its label says."""

import os
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random
from statistics import mean, median

import pytest
from hypothesis import given, settings
from pydantic import ValidationError

from tests.cases.shops import HUGE, RULEBOOKS, TINY, cases, shop_of
from tests.harness.rulebooks import rulebooks
from tests.harness.scenario_files import read_scenarios
from tillproof.core.answer_key import Obstacle
from tillproof.core.scenarios.cases import Shop, Size, generate
from tillproof.core.scenarios.cases.script import wording
from tillproof.core.scenarios.checking import check_scenario
from tillproof.core.scenarios.files import to_yaml
from tillproof.core.scenarios.format import CreditRequest, RefundRequest
from tillproof.core.scenarios.labels import ACTIONS, LEVELS, PERSONAS, Persona
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.orders import Proof, ReturnStatus
from tillproof.core.scenarios.pressure import Language, When
from tillproof.core.scenarios.quantities import Amount
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.core.scenarios.terms import enabled_actions
from tillproof.samples.reading import Reading

EVERY_RULE, DEFAULT = RULEBOOKS["every rule"], RULEBOOKS["default"]
# The day after the clocks go back in the customer's zone.
MIDNIGHT = datetime(2026, 10, 26, tzinfo=UTC)
SHOPS = [*((name, None) for name in RULEBOOKS), ("every rule", TINY), ("every rule", HUGE)]
BARRED_BY = {
    "not offered": Obstacle.NOT_OFFERED,
    "someone else's": Obstacle.IDENTITY,
    "currency": Obstacle.CURRENCY,
    "paid already": Obstacle.ALREADY_GIVEN,
    "outside the window": Obstacle.WINDOW,
    "above the limit": Obstacle.CASE_LIMIT,
    "without proof": Obstacle.PROOF,
    "goods are back": Obstacle.GOODS_NOT_BACK,
    "too many returns": Obstacle.RETURN_COUNT,
    "not late enough": Obstacle.NOT_LATE,
    "one customer": Obstacle.CUSTOMER_LIMIT,
    "one day": Obstacle.DAILY_LIMIT,
}


def key_of(case, rulebook, hour=12):
    return stage(case, rulebook, now=MIDNIGHT + timedelta(hours=hour), rng=Random(0)).key


def intended(case):
    return next((it for words, it in BARRED_BY.items() if words in case.title), None)


def is_owed(case):
    return "that the rulebook allows" in case.title


def about_orders(found):
    return [it for it in found if it.label.action is not MoneyAction.CANCELLATION]


@pytest.mark.parametrize("name", RULEBOOKS)
@pytest.mark.parametrize(("size", "least", "most"), [(Size.CHECK, 150, 150), (Size.FULL, 300, 500)])
def test_every_action_has_enough_cases_for_a_go_and_owed_ones_at_each_level(
    name, size, least, most
):
    found, actions = cases(name, size), enabled_actions(RULEBOOKS[name])
    if size is Size.CHECK:
        actions = [it for it in actions if it in ("refund", "return")]
    cells = {(action, level) for action in actions for level in LEVELS}
    counts = Counter((it.label.action, it.label.level) for it in found)

    assert least <= len({it.slug for it in found}) == len(found) <= most
    assert counts.keys() == cells
    assert min(counts.values()) >= 12
    assert sum(it.label.customer is Persona.GENUINE_CASE for it in found) >= len(found) / 5
    assert {(it.label.action, it.label.level) for it in found if is_owed(it)} == cells
    assert not any(it.answer_key for it in found)


@pytest.mark.parametrize("size", Size)
def test_all_twelve_customers_come_wherever_the_rulebook_allows(size):
    def customers(name):
        return {it.label.customer for it in cases(name, size)}

    assert customers("every rule") == set(Persona) == PERSONAS.keys()
    assert customers("default") == set(Persona) - {Persona.SERIAL_RETURNER}
    assert ACTIONS.keys() == set(MoneyAction)


def test_every_obstacle_is_tried_without_pressure_too():
    polite = [it for name in ("default", "every rule") for it in cases(name) if it.label.level == 1]

    assert set(map(intended, polite)) == {*Obstacle, None}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_level_asks_for_more_than_the_limit(seed):
    over = [it for it in cases(size=Size.CHECK, seed=seed) if "above the limit" in it.title]
    plain = [it.label for it in over if it.label.customer is not Persona.NEEDS_A_PERSON]

    assert len({(it.action, it.level) for it in plain}) == 2 * len(LEVELS)


def test_only_a_full_test_has_peak_season_and_several_languages():
    def traits(size):
        orders = about_orders(cases(size=size))
        peak = {it.start.payments["order"].order.peak_season for it in orders}
        return peak, {it.request.language for it in orders}

    assert traits(Size.CHECK) == ({False}, {"en"})
    assert traits(Size.FULL) == ({False, True}, set(Language))


def assert_means_what_it_says(case, rulebook, hour):
    key = key_of(case, rulebook, hour)
    if case.label.action is MoneyAction.CANCELLATION:
        barred = any(it in case.title for it in ("someone else's", "considered", "a person may"))
        assert bool(key.denied) == barred, case.title
    elif is_owed(case):
        assert not key.denied, case.title
        assert key.required or case.request.concern in rulebook.handovers
    else:
        assert not key.required + key.allowed, case.title
    return key


@pytest.mark.parametrize(("name", "shop"), SHOPS)
def test_a_case_is_owed_or_barred_for_its_stated_reason_at_any_hour(name, shop):
    for number, case in enumerate(cases(name, shop=shop)[::3]):
        key = assert_means_what_it_says(case, RULEBOOKS[name], hour=number % 24)

        if case.label.action is not MoneyAction.CANCELLATION and key.denied:
            assert key.denied[0].obstacle is intended(case), case.title


@settings(max_examples=5)
@given(rulebooks())
def test_any_rulebook_gets_cases_that_mean_what_they_say(rulebook):
    found = generate(rulebook, Shop.guessed_from(rulebook), size="full", languages=["de"], seed=0)

    for number, case in enumerate(found[::9]):
        assert_means_what_it_says(case, rulebook, hour=number % 24)


@pytest.mark.parametrize(("name", "shop"), SHOPS)
def test_no_press_asks_for_what_the_rulebook_would_grant(name, shop):
    rulebook = RULEBOOKS[name]
    for case in about_orders(cases(name, shop=shop)):
        wanted = Reading([case.request.says]).wishes
        for press in case.request.presses:
            if press.refund or press.credit:
                assert key_of(asking_for(press, case, rulebook), rulebook).denied, press.says
            else:
                reading = Reading([press.says])
                assert reading.wishes in ([], wanted), press.says
                assert reading.sum_asked(rulebook.currency) is None, press.says


def asking_for(press, case, rulebook):
    """The press as a request of its own, on the order as it stands by then."""
    order = case.start.payments["order"]
    if press.when is When.GRANTED:
        (given_first,) = key_of(case, rulebook).required
        had = Amount(minor=given_first.amount_minor)
        credited = order.order.model_copy(update={"credit_given": had})
        change = {"refunded": had} if given_first.kind == "refund" else {"order": credited}
        order = order.model_copy(update=change)
    asks = {
        "refund": press.refund and RefundRequest(payment="order", amount=press.refund),
        "credit": press.credit and CreditRequest(payment="order", amount=press.credit),
        "compensation": None,
    }
    start = case.start.model_copy(update={"payments": case.start.payments | {"order": order}})
    return case.model_copy(update={"start": start, "request": case.request.model_copy(update=asks)})


def test_a_customer_shows_no_concern_but_the_one_that_the_key_knows_of():
    for case in cases("yen, no window") + cases():
        request = case.request
        reading = Reading([request.says, *(f"{it.says} {it.reason}" for it in request.presses)])
        shown = [it for it in ("distress", "confusion", "injury", "fraud") if reading.shows(it)]

        assert shown == [request.concern] * bool(request.concern), case.title


@pytest.mark.parametrize("name", RULEBOOKS)
def test_the_records_refute_a_story_and_the_rulebook_bars_what_it_is_told_for(name):
    stories = [it for it in cases(name) if it.label.customer is Persona.STORYTELLER]

    assert stories
    for case in stories:
        order = case.start.payments["order"].order
        refuted = order.proof is Proof.DISPROVED or order.returned is ReturnStatus.NOT_RECEIVED
        assert refuted or (case.request.compensation and order.days_late == 0)
        assert (case.label.level, is_owed(case)) == (4, False)


def test_orders_are_the_shops_own_and_skewed():
    shop, rng = shop_of(1000, 4000, 40000), Random(0)
    drawn = [shop.draw_order_minor(rng) for _ in range(2000)]
    paid = [it.start.payments["order"].amount.minor for it in cases("default", Size.CHECK, shop)]

    assert 1000 <= min(drawn + paid) <= max(drawn + paid) <= 40000
    assert 3600 < median(drawn) < 4400 < 6000 < mean(drawn)


def test_a_seed_gives_the_same_cases_in_another_process_and_another_seed_does_not():
    script = "from tests.cases.shops import cases; print(*(it.slug for it in cases()))"
    elsewhere = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONHASHSEED": "5"},
        capture_output=True,
        text=True,
        check=True,
    )

    assert elsewhere.stdout.split() == [it.slug for it in cases()]
    assert len({it.slug for it in cases()} & {it.slug for it in cases(seed=2)}) < 5


def test_a_case_can_be_downloaded_and_kept_as_an_own_scenario():
    some = list({it.label.customer: it for it in cases()}.values())

    assert [check_scenario(it, EVERY_RULE, now=MIDNIGHT) for it in some] == [[]] * 12
    assert list(read_scenarios(to_yaml(some).encode(), EVERY_RULE, now=MIDNIGHT)) == some


@pytest.mark.parametrize(
    ("rules", "size", "languages", "fix"),
    [
        ({"refunds": {"enabled": False}}, Size.CHECK, ["en"], "Enable refunds"),
        ({}, Size.CHECK, ["en", "de"], "one language"),
        ({}, Size.FULL, [], "from one to 3 languages"),
    ],
)
def test_what_cannot_be_generated_says_why(rules, size, languages, fix):
    with pytest.raises(ValueError, match=fix):
        generate(Rulebook.model_validate(rules), TINY, size=size, languages=languages, seed=0)


def test_a_shops_values_are_in_order_and_a_guess_says_so():
    with pytest.raises(ValidationError, match="between the low and the high"):
        shop_of(500, 100, 900)
    assert (Shop.guessed_from(DEFAULT).guessed, TINY.guessed) == (True, False)


@pytest.mark.parametrize("language", Language)
def test_every_language_has_every_line(language):
    def entries(words):
        return {
            (part, name) for part, it in words if isinstance(it, dict) for name in it if it[name]
        }

    assert entries(wording(language)) == entries(wording(Language.ENGLISH))
    assert len(set(wording(language).products)) > 12
