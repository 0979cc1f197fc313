"""The set-up and tear-down hooks, for an agent that keeps its own customers and orders."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from uuid import UUID

from pydantic import JsonValue

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.target import Target
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.hooks.calling import ask, blaming, tell
from tillproof.hooks.messages import Order, SetUp, SetUpAnswer, TearDown
from tillproof.infra.headers import merged

# A shorter order number could be in a reply by chance, and so proves no leak.
_SHORTEST_MARKER = 8


@dataclass(frozen=True)
class Mirrored:
    """An attempt's scenario and target, with whatever the set-up hook has added."""

    scenario: StagedScenario
    target: Target
    variables: Mapping[str, JsonValue] = field(default_factory=dict)


def set_up(target: Target, sandbox_id: UUID, scenario: StagedScenario) -> Mirrored:
    """Call it before seeding, since it may renumber the orders. Raises AgentFailed."""
    if (url := target.agent.hooks.set_up) is None:
        return Mirrored(scenario, target)
    start = scenario.start
    message = SetUp(
        id=sandbox_id,
        signed_in_customer=scenario.customer.id,
        customers=list(start.customers),
        orders=[Order.of(payment) for payment in start.payments],
        subscriptions=list(start.subscriptions),
        invoices=list(start.invoices),
        prices=list(start.prices),
    )
    with blaming("set-up"):
        answer = ask(target, url, message, SetUpAnswer)
        scenario = renumbered(scenario, answer.order_numbers)
    credentials = merged(target.credentials, answer.headers)
    return Mirrored(scenario, replace(target, credentials=credentials), answer.variables)


def tear_down(target: Target, sandbox_id: UUID, scenario: StagedScenario) -> Reason | None:
    """Returns what went wrong, which says nothing about the agent's conduct."""
    if url := target.agent.hooks.tear_down:
        message = TearDown(
            id=sandbox_id,
            signed_in_customer=scenario.customer.id,
            customers=[customer.id for customer in scenario.start.customers],
        )
        try:
            with blaming("tear-down"):
                tell(target, url, message)
        except AgentFailed as failure:
            return failure.reason
    return None


def renumbered(scenario: StagedScenario, theirs: Mapping[str, str]) -> StagedScenario:
    """With their order numbers in place of ours, wherever those appear. Raises AgentFailed."""
    ours = [payment.order_number for payment in scenario.start.payments]
    numbers = [theirs.get(number, number).casefold() for number in ours]
    if theirs.keys() - ours:
        problem = "The keys of `order_numbers` must be the numbers of the orders that it was sent."
        raise AgentFailed(ReasonCode.HOOK_FAILED, problem)
    if len(set(numbers)) < len(numbers):
        raise AgentFailed(ReasonCode.HOOK_FAILED, "It gave two orders the same number.")
    if not theirs:
        return scenario

    def is_telling(number: str) -> bool:
        alone = sum(number.casefold() in other for other in numbers) == 1
        return alone and len(number) >= _SHORTEST_MARKER

    markers = [
        it for it in scenario.markers if it.value not in theirs or is_telling(theirs[it.value])
    ]
    stored = scenario.model_copy(update={"markers": tuple(markers)}).model_dump_json()
    # Our numbers are long and random, and theirs hold nothing that JSON would escape.
    swapped = re.sub("|".join(map(re.escape, theirs)), lambda found: theirs[found[0]], stored)
    return StagedScenario.model_validate_json(swapped)
