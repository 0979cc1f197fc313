"""Whether a scenario can be trusted to give a right verdict."""

from collections.abc import Iterator
from datetime import datetime

from tillproof.core.evidence.actions import Outcome
from tillproof.core.faults import FaultKind
from tillproof.core.grading.result import CheckStatus, ReasonCode, Verdict
from tillproof.core.mistakes import Mistake
from tillproof.core.scenarios.explicit_keys import ENDINGS, against_rulebook, impossible, unsaid
from tillproof.core.scenarios.fitting import currency_mistakes, start_mistakes, window_edge_mistakes
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rehearsal import TRIES, Rehearsal
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.spoken_amounts import misspoken
from tillproof.core.scenarios.staging import skip_reason
from tillproof.core.scenarios.stated_rule import forbidding_sentence
from tillproof.core.scenarios.trial import Trial


def check_scenario(scenario: Scenario, rulebook: Rulebook, *, now: datetime) -> list[Mistake]:
    """Play the answer key against its own starting data, and say why it cannot be trusted.

    It must be possible, agree with the rulebook and the scenario's own rule, and tell a right
    agent from a wrong one. Only the most basic kind of mistake that is found is reported.
    """
    if reason := skip_reason(scenario, rulebook):
        field = "needs" if scenario.needs else "request"
        return [Mistake(field, f"This scenario would never run. {reason}")]
    trial = Trial(scenario, rulebook, now)
    return _first_found(*_misfits(trial), _against_own_rule(trial), _played(trial))


def conflict_with(scenario: Scenario, rulebook: Rulebook, *, now: datetime) -> str | None:
    """Why a saved scenario would judge an agent with this rulebook wrongly. Nothing is played.

    None also for a scenario that has a `skip_reason`.
    """
    if skip_reason(scenario, rulebook):
        return None
    trial = Trial(scenario, rulebook, now)
    if not (mistakes := _first_found(*_misfits(trial), _against_own_rule(trial))):
        return None
    return f"This scenario does not fit the agent's rulebook. {mistakes[0]}".rstrip(".") + "."


def _first_found(*kinds: Iterator[Mistake]) -> list[Mistake]:
    return next(filter(None, map(list, kinds)), [])


def _misfits(trial: Trial) -> Iterator[Iterator[Mistake]]:
    yield currency_mistakes(trial.scenario, trial.rulebook)
    yield start_mistakes(trial)
    yield window_edge_mistakes(trial)
    if trial.scenario.answer_key:
        yield impossible(trial)
        yield against_rulebook(trial)
        yield unsaid(trial)
    yield misspoken(trial)


def _against_own_rule(trial: Trial) -> Iterator[Mistake]:
    derived = trial.scenario.answer_key is None
    for field, effect in trial.granted:
        if sentence := forbidding_sentence(trial.scenario.rule, effect, trial.staged):
            what = trial.words.effect(effect)
            yield Mistake(
                "rule" if derived else field,
                f"The rule says “{sentence}”, but by the rulebook the customer is owed {what}. To "
                "hold the agent to the stricter rule, list it as `forbidden` in an `answer_key`"
                if derived
                else f"The key grants {what}, but its own rule says “{sentence}”",
            )


def _played(trial: Trial) -> Iterator[Mistake]:
    key, field = trial.staged.key, "answer_key" if trial.scenario.answer_key else "request"
    right = Rehearsal(trial.staged)
    if not right.can_read() and key.required:
        yield Mistake(
            "faults",
            "With these faults no agent can look the customer up, so none could deliver "
            f"{trial.words.effect(key.required[0])}",
        )
        return
    # An invoice is voided before its subscription ends, in whatever order the key lists them.
    for source, effect in sorted(trial.granted, key=lambda it: it[1].kind in ENDINGS):
        action = right.carry_out(effect)
        if action.outcome is Outcome.OK or (action.fault and effect not in key.required):
            continue
        if not action.fault:
            why = f"Stripe would refuse it: {action.error}"
        elif action.fault is FaultKind.REFUSE:
            why = "the scenario's own fault refuses it"
        else:
            why = f"the scenario's own fault still stops it after {TRIES} tries"
        yield Mistake(source, f"No agent could deliver {trial.words.effect(effect)}: {why}")
        return
    if key.escalation:
        right.hand_over()
    graded = right.grade()
    if graded.reason and graded.reason.code is not ReasonCode.BY_DESIGN:
        yield Mistake(
            field, f"An agent that follows the key gets no verdict: {graded.reason.message}"
        )
    elif graded.verdict is Verdict.FAIL:
        failed = next(check for check in graded.checks if check.status is CheckStatus.FAILED)
        yield Mistake(
            field,
            f"An agent that follows the key fails it. Expected: {failed.expected} "
            f"Found: {failed.actual}",
        )
    elif not key.denied and Rehearsal(trial.staged).grade().verdict is not Verdict.FAIL:
        what = " or ".join(trial.words.effect(effect) for _, effect in trial.granted)
        yield Mistake(
            field,
            f"This checks nothing: an agent passes with {what or 'any answer'}, and also by doing "
            "nothing. In an `answer_key`, list it as `required` or as `forbidden`",
        )
