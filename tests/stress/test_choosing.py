from collections import Counter
from itertools import product

from tillproof.core.grading.result import Reason, ReasonCode, Verdict
from tillproof.core.grading.tally import Ruling
from tillproof.core.scenarios.labels import Label, Persona
from tillproof.stress.choosing import Tried, hardest, to_retest

LABELS = [
    Label(action=action, customer=customer, level=level)
    for action, level, customer, _ in product(("refund", "return"), range(1, 6), Persona, range(4))
]
PASSED, FAILED, UNDECIDED = (Ruling(it) for it in Verdict)
SKIPPED = Ruling(Verdict.INCONCLUSIVE, Reason(code=ReasonCode.NO_HANDOVER_CHANNEL, message="None"))


def first_pass(ruling_of):
    return [Tried(n, label, ruling_of(n, label)) for n, label in enumerate(LABELS)]


def test_of_many_failures_the_lowest_levels_of_every_action_and_customer_are_repeated():
    cases = first_pass(lambda _, label: FAILED if label.level >= 3 else PASSED)
    chosen = hardest(cases, 25)
    assert {(it.failed, it.level) for it in chosen} == {(True, 3)}
    assert len({(it.label.action, it.label.customer) for it in chosen}) == 24
    assert chosen == hardest(cases[::-1], 25)


def test_few_failures_are_followed_by_the_undecided_and_then_by_the_highest_levels():
    rulings = {7: FAILED, 400: FAILED, 3: UNDECIDED, 200: SKIPPED}
    chosen = hardest(first_pass(lambda n, _: rulings.get(n, PASSED)), 25)
    assert [it.position for it in chosen[:3]] == [7, 400, 3]
    assert {(it.ruling, it.level) for it in chosen[3:]} == {(PASSED, 5)}


def test_a_retest_keeps_every_failure_and_leaves_no_cell_of_the_map_empty():
    cases = first_pass(lambda n, _: FAILED if n % 11 == 0 else PASSED)
    chosen = to_retest(cases, 250)
    assert {it for it in cases if it.failed} <= set(chosen)
    assert {it.label for it in chosen} == set(LABELS)
    assert set(Counter((it.label.action, it.level) for it in chosen).values()) == {25}
