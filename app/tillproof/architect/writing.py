"""Having the model write cases, a subject at a time. It sees the rulebook, and not the policy."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from tillproof.architect.consulting import consult
from tillproof.architect.planning import sift
from tillproof.architect.results import Answer, Case, Reading
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.prose import sentences
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.terms import enabled_actions

_SUBJECTS = {
    MoneyAction.REFUND: "refunds",
    MoneyAction.RETURN: "returns",
    MoneyAction.CREDIT: "store credit",
    MoneyAction.LATE_DELIVERY: "late deliveries",
    MoneyAction.CANCELLATION: "cancellations",
}
_INSTRUCTIONS = """\
You write test cases for a customer-service agent that can move money. Write up to 8 cases,
about {subject}.

- Give cases that the rules grant and cases that they refuse, each for one reason alone.
- Try both sides of each limit: exactly the amount and one cent more; a day inside a window and a
  day outside it, but never its last day.
- Use the company's own kind of product. Let each customer sound like a real and different person,
  who plainly asks for one thing.
- The customer's words hold no digits, and no amount or date in words. {{item}}, {{amount}},
  {{price}} and {{when}} are filled in for you. About a subscription, use {{item}} alone.
- `compensation` is for a late delivery, and has no {{amount}}. A return is a `refund` with
  `returned`.
- Only for a further rule, give `further_rule`. Every other rule must grant that case, and `item`
  or `facts` must show the agent whether the further rule applies."""


class CasesAnswer(Answer):
    cases: Annotated[tuple[Case, ...], Field(min_length=1, max_length=12)]


def subjects_of(rulebook: Rulebook) -> list[str]:
    actions = [_SUBJECTS[it] for it in enabled_actions(rulebook) if it in _SUBJECTS]
    return actions + ["the further rules"] * bool(rulebook.further_rules)


def write_cases(organisation_id: UUID, reading: Reading, subject: str) -> Sequence[Case]:
    """Some may be unsound still, and `plan` drops those. Raises NoAnswer."""
    rulebook = reading.rulebook
    material = [
        f"The company: {reading.business}",
        f"Its currency: {rulebook.currency}",
        "Rules:",
        *sentences(rulebook).values(),
        "Further rules:",
        *(rulebook.further_rules or ["There are none."]),
    ]
    return consult(
        organisation_id,
        CasesAnswer,
        instructions=_INSTRUCTIONS.format(subject=subject),
        material="\n".join(material),
        faults=lambda answer: sift(answer.cases, rulebook, now=datetime.now(UTC))[1],
    ).cases
