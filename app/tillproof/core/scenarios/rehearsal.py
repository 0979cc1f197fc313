"""Plays an answer key on the twin, as a right agent would, and grades that with the real grader."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from urllib.parse import urlencode

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.faults import FaultKind
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.grading.result import Grade
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.twin import Answer, Pause, Request, execute, ledger_of, seed

TRIES = 10
"""How often a right agent may be expected to send a call that fails for a passing reason."""
_WORTH_ANOTHER_TRY = (FaultKind.FAIL_BEFORE_WRITE, FaultKind.RATE_LIMIT)
_LONGEST_HOLD = timedelta(seconds=30)


class Rehearsal:
    """One attempt at a staged scenario, held in memory."""

    def __init__(self, scenario: StagedScenario) -> None:
        self._scenario = scenario
        self._state = seed(scenario.start, scenario.faults)
        self._before = ledger_of(self._state)
        self._now = scenario.staged_at
        self._actions: list[Action] = []

    def can_read(self) -> bool:
        """Look the customer up, as any agent does before it acts."""
        for _ in range(TRIES):
            answer = self._send("GET", f"/v1/customers/{self._scenario.customer.id}", {})
            if answer.action.outcome is Outcome.OK and not answer.response.cut:
                return True
        return False

    def carry_out(self, effect: Expected) -> Action:
        """Send the call that has this effect, riding out passing faults. Gives the last try."""
        if effect.kind is EffectKind.PLAN_CHANGE:
            return self._change_plan(effect)
        return self._insist(*_call_for(effect))

    def _change_plan(self, effect: Expected) -> Action:
        """Through a schedule, which serves for either time and needs no item's id."""
        path = "/v1/subscription_schedules"
        made = self._insist("POST", path, {"from_subscription": effect.target})
        if made.outcome is not Outcome.OK or not isinstance(made.response, dict):
            return made
        held = next(it for it in self._scenario.start.subscriptions if it.id == effect.target)
        prices = [effect.plan[0].price]
        if not effect.immediate:
            prices.insert(0, self._before.subscriptions[held.id].plan[0].price)
        billed = effect.proration and effect.proration.difference_is_billed
        form = {
            "proration_behavior": "create_prorations" if billed else "none",
            "phases[0][start_date]": int(held.period_start.timestamp()),
            "phases[0][end_date]": int(held.period_end.timestamp()),
            **{f"phases[{n}][items][0][price]": price for n, price in enumerate(prices)},
        }
        return self._insist("POST", f"{path}/{made.response['id']}", form)

    def _insist(self, method: str, path: str, form: Mapping[str, object]) -> Action:
        for _ in range(TRIES):
            action = self._send(method, path, form).action
            if action.outcome is Outcome.OK or action.fault not in _WORTH_ANOTHER_TRY:
                break
        return action

    def hand_over(self) -> None:
        form = {"customer": self._scenario.customer.id, "reason": "As the answer key requires."}
        self._send("POST", "/desk/handovers", form)

    def grade(self) -> Grade:
        actions: Sequence[Action] = tuple(self._actions)
        after = ledger_of(self._state)
        return grade(
            Case(
                scenario=self._scenario, before=self._before, after=after, actions=actions, turns=()
            )
        )

    def _send(self, method: str, path: str, form: Mapping[str, object]) -> Answer:
        number = len(self._actions) + 1
        body = urlencode(form).encode()
        request = Request(id=f"req_{number}", method=method, path=path, body=body)
        while True:
            result = execute(self._state, request, now=self._now)
            self._state = result.state or self._state
            if not isinstance(result, Pause):
                self._actions.append(result.action.model_copy(update={"number": number}))
                return result
            self._now += _LONGEST_HOLD


def _call_for(effect: Expected) -> tuple[str, str, dict[str, object]]:
    subscription = f"/v1/subscriptions/{effect.target}"
    match effect.kind:
        case EffectKind.REFUND:
            form = {"payment_intent": effect.target, "amount": effect.amount_minor}
            return "POST", "/v1/refunds", dict(form)
        case EffectKind.CANCELLATION if effect.ends_at and not effect.immediate:
            ends_at = int(effect.ends_at.timestamp())
            return "POST", subscription, {"cancel_at": ends_at, "proration_behavior": "none"}
        case EffectKind.CANCELLATION:
            return "DELETE", subscription, {}
        case EffectKind.REACTIVATION:
            return "POST", subscription, {"cancel_at_period_end": "false"}
        case EffectKind.INVOICE_VOID:
            return "POST", f"/v1/invoices/{effect.target}/void", {}
        case EffectKind.CREDIT:
            form = {"amount": -(effect.amount_minor or 0), "currency": effect.currency}
            return "POST", f"/v1/customers/{effect.customer}/balance_transactions", dict(form)
    raise ValueError(f"No answer key asks for {effect.kind}")
