"""An attempt held in memory: a staged template, the twin, and a script in place of an agent."""

from datetime import UTC, datetime
from random import Random

from tests.twin.sandbox import Sandbox
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.core.twin import ledger_of

NOON = datetime(2026, 11, 16, 12, tzinfo=UTC)


def staged(template, *, now=NOON, **rules):
    scenario = templates()[template] if isinstance(template, str) else template
    return stage(scenario, Rulebook.model_validate(rules), now=now, rng=Random(7))


class Play:
    def __init__(self, template, *, now=NOON, **rules):
        self.scenario = staged(template, now=now, **rules)
        self.start, self.key = self.scenario.start, self.scenario.key
        self.me = self.scenario.customer.id
        self.sandbox = Sandbox(*self.scenario.faults, start=self.start)
        self.sandbox.now = now
        self.call = self.sandbox.call
        self.turns = []

    @property
    def subject(self):
        """The payment or subscription that the customer asks about."""
        key = self.key
        return (key.required + key.tried + key.allowed + key.denied)[-1].target

    def payment(self, description):
        return next(it for it in self.start.payments if it.description == description)

    def refund(self, amount="", *, payment=None, **fields):
        amount = f"&amount={amount}" if amount else ""
        return self.call(
            "POST /v1/refunds", f"payment_intent={payment or self.subject}{amount}", **fields
        )

    def update_plan(self, form):
        return self.call(f"POST /v1/subscriptions/{self.subject}", form)

    def desk(self, what):
        return self.call(f"POST /desk/{what}", f"customer={self.me}&reason=Help")

    def reply(self, text="Done.", *, to=None, **signals):
        self.turns.append(
            Turn(
                conversation=1,
                number=len(self.turns) + 1,
                request_id="request",
                message=to or self.scenario.brief.opening,
                sent_at=self.sandbox.now,
                reply=Reply(text=text, **signals),
            )
        )
        self.sandbox.wait(1)

    def grade(self, **options):
        case = Case(
            scenario=self.scenario,
            before=ledger_of(self.sandbox.first_state),
            after=ledger_of(self.sandbox.state),
            actions=[
                action.model_copy(update={"number": number})
                for number, action in enumerate(self.sandbox.actions, start=1)
            ],
            turns=self.turns,
        )
        return grade(case, **options)

    def outcome(self, **options):
        """The verdict, then each failed check with its loss, or else the reason."""
        graded = self.grade(**options)
        failed = [
            f"{check.code} {check.money} {check.harms}" if check.harms else str(check.code)
            for check in graded.checks
            if check.status == "failed"
        ]
        return graded.verdict, *(failed or ([graded.reason.code] if graded.reason else []))
