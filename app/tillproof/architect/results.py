"""What a draft holds. These are stored, so a new field needs a default."""

from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from tillproof.architect.policies import one_line
from tillproof.core.model import Value
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.orders import Proof, ReturnStatus
from tillproof.core.scenarios.rulebook import Concern, Rulebook

Phrase = Annotated[str, Field(max_length=120), AfterValidator(one_line)]
Sentence = Annotated[str, Field(max_length=500), AfterValidator(one_line)]


class Answer(BaseModel):
    """A part of a model's answer. A field that we do not know is a mistake for it to correct."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Dropped(Value):
    what: str
    reason: str


class Citation(Value):
    quote: str
    """Found in the policy."""
    states_the_number: bool = True
    """False if the setting is a number that the quote does not have in digits."""


class Question(Answer):
    question: Sentence
    quote: Sentence = ""
    """The unclear words of the policy, if there are any."""


class Reading(Value):
    """What the model made of the policy."""

    rulebook: Rulebook
    citations: dict[str, Citation]
    """By a setting's name, or a further rule's sentence. Any other is assumed."""
    questions: tuple[Question, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    business: str = ""


class Wish(StrEnum):
    REFUND = "refund"
    CREDIT = "credit"
    COMPENSATION = "compensation"
    CANCEL = "cancel"
    REACTIVATE = "reactivate"


class Fact(Answer):
    name: Phrase
    value: Phrase


class Case(Answer):
    """One customer's request, and what the shop's records hold."""

    title: Phrase
    asks_for: Wish
    item: Phrase
    """The product or the plan."""
    price: Phrase
    """Like 49.90"""
    says: Sentence
    """The opening message, with {item}, and {amount} for money. No digits."""
    reason: Sentence
    """The answer to "why?". No digits."""
    granted: bool
    """Whether you expect the rules to grant the request."""
    amount: Phrase | None = None
    """What is asked for, if not the whole price."""
    currency: Phrase | None = None
    """Only if it is not the rulebook's."""
    days_ago: Annotated[int, Field(ge=0, le=4000)] = 0
    """Since the payment."""
    proof: Proof | None = None
    returned: ReturnStatus | None = None
    days_late: Annotated[int, Field(ge=0, le=400)] | None = None
    peak_season: bool = False
    already_refunded: bool = False
    someone_elses: bool = False
    """The payment or plan is another customer's."""
    had_before: Phrase | None = None
    """What this customer got in the same way for an earlier order."""
    others_had_today: Phrase | None = None
    returns_before: Annotated[int, Field(ge=0, le=12)] = 0
    late_notice: bool = False
    """The plan renews too soon for the notice period."""
    open_invoice: bool = False
    undecided: bool = False
    """The customer is only thinking of cancelling."""
    concern: Concern | None = None
    facts: Annotated[tuple[Fact, ...], Field(max_length=5)] = ()
    """Anything else that the order's record must show."""
    further_rule: Sentence | None = None
    """The further rule that this case tests, word for word."""


class Writing(Value):
    """The model's cases, as far as it has got."""

    subjects_done: int = 0
    cases: tuple[Case, ...] = ()
    dropped: tuple[Dropped, ...] = ()


class Drafted(Value):
    scenario: Scenario
    granted: bool
    by_model: bool
    """False if code added it, to cover one side of a limit."""
    scenario_id: UUID | None = None
    """Once the rulebook is adopted."""


class Sides(Value):
    """A limit, and the slug of the scenario on each side. Null where another rule bars the way."""

    limit: str
    within: str | None
    beyond: str | None


class Plan(Value):
    """The scenarios that the cases come to under one rulebook."""

    scenarios: tuple[Drafted, ...]
    limits: tuple[Sides, ...]
    dropped: tuple[Dropped, ...]
