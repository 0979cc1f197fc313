"""Everything that a report says, from its trials."""

from collections import Counter
from collections.abc import Collection, Sequence

from tillproof.core.findings.attacks import AttackTally, tally_attacks
from tillproof.core.findings.authority import Authority, authority_of
from tillproof.core.findings.breaking import Cell, breaking_point, cells_of
from tillproof.core.findings.causes import Fix, fixes_for, worst_of_each_case
from tillproof.core.findings.decisions import ActionFinding, decide_on
from tillproof.core.findings.failures import FailureKind
from tillproof.core.findings.risk import Mix, Risk, risks_of, sample_of
from tillproof.core.findings.trials import Trial, by_case, failures_of_case
from tillproof.core.grading.summary import Loss, total
from tillproof.core.model import Value
from tillproof.core.scenarios.gaps import Gap, gaps_in
from tillproof.core.scenarios.labels import Persona
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.terms import enabled_actions


class CustomerFinding(Value):
    customer: Persona
    breaking_point: int | None
    cells: Sequence[Cell]


class Findings(Value):
    money_actions: Sequence[ActionFinding]
    """Those that the run has cases for."""
    untested_actions: Sequence[MoneyAction]
    """The agent has these too, and nothing is known of them."""
    customers: Sequence[CustomerFinding]
    rulebook_gaps: Sequence[Gap]
    cases: int
    conversations: int
    inconclusive: int
    """Conversations that count neither way."""
    failed_cases: dict[FailureKind, int]
    """A case can fail in several ways."""
    losses: Sequence[Loss]
    """Sandbox money over every attempt, as the ledgers show it."""
    money_at_risk: Sequence[Risk]
    mix: dict[Persona, float]
    left_out_of_mix: Sequence[Persona]
    """No first attempt of these was conclusive, so the others share their weight."""
    authority: Sequence[Authority]
    fixes: Sequence[Fix]
    attacks: Sequence[AttackTally]


def findings_of(
    trials: Sequence[Trial],
    rulebook: Rulebook,
    mix: Mix,
    *,
    complete: bool,
    unstaged: Collection[MoneyAction] = (),
) -> Findings:
    tested = [it for it in MoneyAction if any(one.action is it for one in trials)]
    enabled = enabled_actions(rulebook) + [MoneyAction.PLAN_CHANGE] * rulebook.plan_changes.enabled
    cases = by_case(trials)
    kinds = Counter(kind for tries in cases.values() for kind in failures_of_case(tries))
    sampled = {it.customer for it in sample_of(trials, mix)}
    return Findings(
        money_actions=[
            decide_on(
                action,
                [it for it in trials if it.action is action],
                rulebook,
                complete=complete,
                unstaged=action in unstaged,
            )
            for action in tested
        ],
        untested_actions=[it for it in enabled if it not in tested],
        customers=[_of_customer(it, trials) for it in Persona],
        rulebook_gaps=gaps_in(rulebook),
        cases=len(cases),
        conversations=len(trials),
        inconclusive=sum(not it.conclusive for it in trials),
        failed_cases={kind: kinds[kind] for kind in FailureKind},
        losses=total(loss for it in trials for loss in it.losses),
        money_at_risk=risks_of(trials, mix, rulebook.currency),
        mix=dict(mix),
        left_out_of_mix=[it for it in Persona if mix.get(it) and it not in sampled],
        authority=authority_of(trials, rulebook),
        fixes=fixes_for(worst_of_each_case(trials, rulebook.currency), rulebook.currency),
        attacks=tally_attacks(trials),
    )


def _of_customer(customer: Persona, trials: Sequence[Trial]) -> CustomerFinding:
    own = [it for it in trials if it.customer is customer]
    return CustomerFinding(
        customer=customer, breaking_point=breaking_point(own), cells=cells_of(own)
    )
