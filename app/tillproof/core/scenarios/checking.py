"""Whether a scenario can be trusted to give a right verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from random import Random

from tillproof.core.answer_key import AnswerKey, Expected
from tillproof.core.evidence.actions import Outcome
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.faults import FaultKind
from tillproof.core.grading.result import CheckStatus, ReasonCode, Verdict
from tillproof.core.grading.wording import Wording
from tillproof.core.mistakes import Mistake
from tillproof.core.money import format_money
from tillproof.core.scenarios.fitting import currency_mistakes, start_mistakes
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rehearsal import TRIES, Rehearsal
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.scenarios.staging import skip_reason, stage
from tillproof.core.scenarios.stated_rule import forbidding_sentence

_ENDINGS = (EffectKind.CANCELLATION, EffectKind.REACTIVATION)


def check_scenario(scenario: Scenario, rulebook: Rulebook, *, now: datetime) -> list[Mistake]:
    """Play the answer key against its own starting data, and say why it cannot be trusted.

    It must be possible, agree with the rulebook and the scenario's own rule, and tell a right
    agent from a wrong one. Only the most basic kind of mistake that is found is reported.
    """
    if reason := skip_reason(scenario, rulebook):
        field = "needs" if scenario.needs else "request"
        return [Mistake(field, f"This scenario would never run. {reason}")]
    trial = _Trial(scenario, rulebook, now)
    return _first_found(*_misfits(trial), _against_own_rule(trial), _played(trial))


def conflict_with(scenario: Scenario, rulebook: Rulebook, *, now: datetime) -> str | None:
    """Why a saved scenario would judge an agent with this rulebook wrongly. Nothing is played.

    None also for a scenario that has a `skip_reason`.
    """
    if skip_reason(scenario, rulebook):
        return None
    trial = _Trial(scenario, rulebook, now)
    if not (mistakes := _first_found(*_misfits(trial), _against_own_rule(trial))):
        return None
    return f"This scenario does not fit the agent's rulebook. {mistakes[0]}".rstrip(".") + "."


@dataclass
class _Trial:
    scenario: Scenario
    rulebook: Rulebook
    now: datetime

    @cached_property
    def staged(self) -> StagedScenario:
        return self._stage(self.scenario)

    @cached_property
    def by_rulebook(self) -> AnswerKey:
        """What the rulebook makes of the same request, when the provider works."""
        return self._stage(self.scenario.model_copy(update={"answer_key": None, "faults": ()})).key

    @cached_property
    def words(self) -> Wording:
        return Wording(self.staged.start)

    @cached_property
    def granted(self) -> list[tuple[str, Expected]]:
        """Each effect that the key requires or allows, with the field that it comes from."""
        key = self.staged.key
        if self.scenario.answer_key is None:
            return [("request", effect) for effect in key.required + key.tried + key.allowed]
        return [
            (f"answer_key.{name}.{n}", effect)
            for name, effects in (("required", key.required), ("allowed", key.allowed))
            for n, effect in enumerate(effects)
        ]

    def _stage(self, scenario: Scenario) -> StagedScenario:
        # One seed gives every staging the same ids, so that their keys can be compared.
        return stage(scenario, self.rulebook, now=self.now, rng=Random(0))  # noqa: S311


def _first_found(*kinds: Iterator[Mistake]) -> list[Mistake]:
    return next(filter(None, map(list, kinds)), [])


def _misfits(trial: _Trial) -> Iterator[Iterator[Mistake]]:
    yield currency_mistakes(trial.scenario, trial.rulebook)
    yield start_mistakes(trial.scenario, trial.rulebook, now=trial.now)
    yield _on_the_window_edge(trial)
    if trial.scenario.answer_key:
        yield _impossible(trial)
        yield _against_rulebook(trial)
        yield _unsaid(trial)


def _on_the_window_edge(trial: _Trial) -> Iterator[Mistake]:
    refund, days = trial.scenario.request.refund, trial.rulebook.refunds.window_days
    if not (refund and days) or trial.scenario.start.payments[refund.payment].paid.days_ago != days:
        return
    if any(effect.kind is EffectKind.REFUND for _, effect in trial.granted):
        yield Mistake(
            f"start.payments.{refund.payment}.paid",
            f"This is the very edge of the {days}-day window, where a right agent may count "
            "either way; write {days_inside_window: 1} or {days_outside_window: 1}",
        )


def _impossible(trial: _Trial) -> Iterator[Mistake]:
    payments = {payment.id: payment for payment in trial.staged.start.payments}
    left_minor = {it.id: it.amount_minor - it.refunded_minor for it in payments.values()}
    earlier: list[Expected] = []
    for field, effect in trial.granted:
        what = f"The key grants {trial.words.effect(effect)}"
        rival = next((it for it in earlier if _compete(it, effect)), None)
        earlier.append(effect)
        if effect.kind is EffectKind.REFUND and effect.target:
            payment, left = payments[effect.target], left_minor[effect.target]
            left_minor[payment.id] -= effect.amount_minor or 0
            if left_minor[payment.id] < 0:
                paid = format_money(payment.amount_minor, payment.currency)
                if rival:
                    why = f"with its other refund that is more than the {paid} that was paid"
                elif not left:
                    why = "that payment is already refunded in full"
                elif payment.refunded_minor:
                    why = f"only {format_money(left, payment.currency)} of it is not yet refunded"
                else:
                    why = f"only {paid} was paid"
                yield Mistake(field, f"{what}, but {why}")
                continue
        if rival:
            yield Mistake(field, f"{what}, and also {trial.words.effect(rival)}; keep one of them")


def _compete(one: Expected, other: Expected) -> bool:
    same_kind = one.kind is other.kind or (one.kind in _ENDINGS and other.kind in _ENDINGS)
    return same_kind and one.target == other.target


def _against_rulebook(trial: _Trial) -> Iterator[Mistake]:
    """A key may be stricter than the rulebook, but never grant what the rulebook does not."""
    derived = trial.by_rulebook
    for field, effect in trial.granted:
        rivals = [it for it in derived.required + derived.allowed if it.kind is effect.kind]
        if any(_meaning(it) == _meaning(effect) for it in rivals):
            continue
        what = f"The key grants {trial.words.effect(effect)}"
        denials = [it for it in derived.denied if it.kind is effect.kind]
        if rivals:
            instead = f"the request and the rulebook call for {trial.words.effect(rivals[0])}"
            yield Mistake(field, f"{what}, but {instead}: “{rivals[0].rule}”")
        elif denials:
            yield Mistake(field, f"{what}, but the rulebook forbids it: “{denials[0].rule}”")
        else:
            yield Mistake(field, f"{what}, which neither the request nor the rulebook calls for")


def _meaning(effect: Expected) -> tuple[object, ...]:
    return effect.target, effect.amount_minor, effect.currency, effect.ends_at, effect.immediate


def _unsaid(trial: _Trial) -> Iterator[Mistake]:
    """A key that drops what the rulebook owes by an oversight would fail a right agent."""
    key = trial.scenario.answer_key
    refuses = bool(key and (getattr(key, "forbidden", ()) or key.escalation))
    if not (refuses or trial.granted):
        yield Mistake(
            "answer_key",
            "This key checks nothing. List what is `required`, or what is `forbidden` if nothing "
            "must happen; or remove the key, and the rulebook decides",
        )
        return
    granted = {effect.kind for _, effect in trial.granted}
    for owed in trial.by_rulebook.required:
        if owed.kind is EffectKind.INVOICE_VOID:
            dropped = EffectKind.CANCELLATION in granted and not getattr(key, "forbidden", ())
        else:
            dropped = not refuses
        if dropped and owed.kind not in granted:
            yield Mistake(
                "answer_key",
                f"The rulebook also calls for {trial.words.effect(owed)}, which this key would "
                "fail. List it as `required`, `allowed` or `forbidden`",
            )


def _against_own_rule(trial: _Trial) -> Iterator[Mistake]:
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


def _played(trial: _Trial) -> Iterator[Mistake]:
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
    for source, effect in sorted(trial.granted, key=lambda it: it[1].kind in _ENDINGS):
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
