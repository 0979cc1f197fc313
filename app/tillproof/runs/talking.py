"""Holding an attempt's conversations."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from uuid import uuid4

from tillproof.agents.schemas import Policy
from tillproof.connectors.connector import Context
from tillproof.connectors.factory import connector_for, line_to
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Reason
from tillproof.core.scenarios.staged import Delivery
from tillproof.hooks.approving import Approver
from tillproof.hooks.mirroring import Mirrored
from tillproof.runs.conversation import Conversation
from tillproof.runs.journal import Journal
from tillproof.runs.voice import voice_for
from tillproof.sandboxes.sandbox import Access, Sandbox


def converse(
    journal: Journal, mirrored: Mirrored, sandbox: Sandbox, access: Access, approver: Approver
) -> list[Reason]:
    """Returns whatever cut them short. After a halt it sends and stores nothing more."""
    job, scenario, halt = journal.job, mirrored.scenario, mirrored.target.halt

    def save_turn(turn: Turn) -> bool:
        return not halt.reason and journal.save_turn(turn)

    def hold(number: int) -> Reason | None:
        line = line_to(mirrored.target)
        context = Context(
            conversation_id=str(uuid4()),
            customer=scenario.customer,
            policy=Policy(rules=job.rulebook),
            sandbox=access,
            variables=mirrored.variables,
        )
        return Conversation(
            number=number,
            scenario=scenario,
            sandbox=sandbox,
            connector=approver.beside(connector_for(line)),
            save_turn=save_turn,
            probe=job.probe,
            voice=voice_for(journal, scenario),
            settle_seconds=job.agent.settle_seconds,
        ).hold(context)

    if scenario.delivery is Delivery.CONCURRENT:
        with ThreadPoolExecutor(thread_name_prefix="conversation") as pool:
            second = pool.submit(hold, 2)
            endings = [hold(1), second.result()]
    else:
        endings = [hold(1)]
    return [reason for reason in endings if reason]


def end_open_turns(journal: Journal, reason: Reason) -> None:
    """Say of each turn that a halt broke off why it has no reply."""
    ending = {"error": reason.message, "ended_at": datetime.now(UTC)}
    for turn in journal.turns():
        if not turn.ended_at:
            journal.save_turn(turn.model_copy(update=ending))
