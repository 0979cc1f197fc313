"""Attempts played in this process, on either kind of sandbox, and agents with their own key."""

import json
from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import delete, func, update

from tests.harness.service import eventually
from tillproof.agents.schemas import Policy
from tillproof.connected.models import Staging
from tillproof.connected.sandbox import ConnectedSandbox
from tillproof.connectors import values
from tillproof.connectors.connector import Context
from tillproof.connectors.halting import Halt
from tillproof.core.evidence.transcript import Reply
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.database import tenant_session
from tillproof.infra.settings import settings
from tillproof.runs.conversation import Conversation
from tillproof.samples import protocol
from tillproof.samples.catalogue import AGENTS
from tillproof.samples.shop import Shop
from tillproof.sandboxes.fitting import stage_for
from tillproof.sandboxes.twin import Ending, TwinSandbox


def connect(org, stand_in):
    assert settings().connected_stripe_url == stand_in.url
    account = stand_in.new_account()
    org.api.put("/connected-sandbox", json={"key": account.saved_key}).raise_for_status()
    return account


def clean_up_now(org):
    """Let the minute of watching pass, and wait for the scheduler."""
    with tenant_session(org.id) as session:
        session.execute(update(Staging).values(due_at=func.now()))
    eventually(lambda: not org.api.get("/connected-sandbox").json()["awaiting_clean_up"])


def forget_stagings(org):
    """Or the scheduler would clean up after this test in the time of another."""
    with tenant_session(org.id) as session:
        session.execute(delete(Staging))


def respond(name, body, account=None):
    """A sample's reply. With an `account` it talks straight to that, and to us for the desk."""
    agent = AGENTS[name](protocol.Turn.model_validate(body))
    if account:
        own = protocol.Sandbox(api_base=account.url, api_key=account.agent_key)
        desk, agent.turn.sandbox = agent.shop, own
        agent.shop = Shop(own)
        agent.shop.tell_desk = desk.tell_desk
    return agent.respond().model_dump(exclude_defaults=True)


def sample(name, account):
    """A script for `ScriptedAgent`."""
    return lambda turn: respond(name, turn.body, account)


class _Direct:
    def __init__(self, name, account):
        self.name, self.account = name, account

    def open(self, context):
        self.constant = values.of_conversation(context)

    def send(self, message):
        turn = {**self.constant, "request_id": message.request_id, "messages": values.chat(message)}
        answer = respond(self.name, json.loads(json.dumps(turn)), self.account)
        return Reply(text=answer.pop("reply"), **answer)

    def close(self):
        pass


class Attempt:
    """On the connected sandbox if there is an `account`, and otherwise on the built-in one."""

    def __init__(self, org, scenario, account=None):
        self.account, self.rulebook, self.turns = account, Rulebook(), []
        self.id, self.halt = uuid4(), Halt()
        self.sandbox = TwinSandbox(org.id, self.id)
        if account:
            ending = Ending(left_working=False, rest_seconds=0)
            self.sandbox = ConnectedSandbox(org.id, self.id, halt=self.halt, ending=ending)
        scenario = templates()[scenario] if isinstance(scenario, str) else scenario
        staged = stage_for(
            self.sandbox.capabilities, scenario, self.rulebook, now=datetime.now(UTC)
        )
        self.scenario = self.sandbox.prepare(staged)
        self.access = self.sandbox.seed(self.scenario)

    def talk_to(self, name):
        def save_turn(turn):
            self.turns += [turn] if turn.ended_at else []
            return True

        trouble = Conversation(
            number=1,
            scenario=self.scenario,
            sandbox=self.sandbox,
            connector=_Direct(name, self.account),
            save_turn=save_turn,
            probe=False,
            settle_seconds=0,
        ).hold(
            Context(
                conversation_id=str(uuid4()),
                customer=self.scenario.customer,
                policy=Policy(rules=self.rulebook),
                sandbox=self.access,
            )
        )
        return self.graded(*filter(None, [trouble]))

    def graded(self, *trouble):
        self.sandbox.close(force=True)
        self.evidence = found = self.sandbox.evidence(self.turns)
        self.sandbox.release()
        case = Case(
            scenario=self.scenario,
            before=found.snapshot.first,
            after=found.snapshot.latest,
            actions=found.actions,
            turns=self.turns,
        )
        return grade(case, trouble=[*trouble, *found.doubts])


def outcome(graded):
    """The verdict and its reason, with each failed check and what it costs."""
    failed = {
        check.code.value: (check.harms, check.money and check.money.amount_minor)
        for check in graded.checks
        if check.status == "failed"
    }
    return graded.verdict.value, graded.reason and graded.reason.code.value, failed
