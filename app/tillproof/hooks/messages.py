"""What hooks are sent and what they answer. These are published as JSON Schema."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, RootModel

from tillproof.agents.headers import Headers
from tillproof.core.money import Currency
from tillproof.core.starting_data import (
    StartCustomer,
    StartInvoice,
    StartPayment,
    StartPrice,
    StartSubscription,
)
from tillproof.infra.fields import Label, Output, matching

# A shorter one could be taken for an amount or a year in a reply.
OrderNumber = Annotated[
    str, matching(r"[\w#][\w#./-]{4,39}", "Must be 5 to 40 letters, digits or # . / - _")
]


class Order(Output):
    """A paid order. Its payment intent and charge are in the sandbox under these ids."""

    number: str
    customer: str
    payment_intent: str
    charge: str
    description: str
    amount_minor: int
    refunded_minor: int
    currency: str
    placed_at: AwareDatetime
    delivery: dict[str, str]
    """The payment's `delivery_…` metadata. Empty if the scenario does not turn on delivery."""
    proof: dict[str, str]
    """The payment's `proof_…` metadata: the evidence that there is for a claim."""
    metadata: dict[str, str]

    @classmethod
    def of(cls, payment: StartPayment) -> Self:
        return cls(
            **payment.model_dump(include=cls.model_fields.keys() & StartPayment.model_fields),
            number=payment.order_number,
            payment_intent=payment.id,
            charge=payment.charge_id,
            placed_at=payment.created_at,
            delivery=_under("delivery_", payment.metadata),
            proof=_under("proof_", payment.metadata),
        )


class _Request(Output):
    id: UUID
    """The same in every hook call about one set of starting data."""
    signed_in_customer: str


class SetUp(_Request):
    type: Literal["set_up"] = "set_up"
    customers: list[StartCustomer]
    orders: list[Order]
    subscriptions: list[StartSubscription]
    invoices: list[StartInvoice]
    prices: list[StartPrice] = []
    """The further plans that are on sale."""


class TearDown(_Request):
    """It may come twice, or for data that was only partly set up."""

    type: Literal["tear_down"] = "tear_down"
    customers: list[str]


class ListApprovals(_Request):
    type: Literal["list_approvals"] = "list_approvals"
    customers: list[str]


class Decide(_Request):
    type: Literal["decide"] = "decide"
    approval_id: str | int
    approved: bool


class HookRequest(RootModel[SetUp | TearDown | ListApprovals | Decide]):
    """The body of a POST to a hook."""


class _Answer(BaseModel):
    # Unknown fields are refused, since a misspelt `pending` would read as nothing to approve.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class SetUpAnswer(_Answer):
    """The answer to `set_up`, which may also be empty."""

    headers: Headers = {}
    """Sent with each turn, such as a sign-in token. They are kept out of the evidence."""
    variables: dict[str, JsonValue] = {}
    """For the body template, and the native protocol's `context`."""
    order_numbers: dict[str, OrderNumber] = {}
    """Your numbers, by ours. The customer quotes them, and the sandbox's payments carry them."""


class PendingRefund(BaseModel):
    id: Label | int
    amount_minor: Annotated[int, Field(strict=True, ge=0, le=10**15)]
    currency: Currency


class PendingApprovals(_Answer):
    """The answer to `list_approvals`: the refunds that wait, for any of its customers."""

    pending: Annotated[list[PendingRefund], Field(max_length=50)]


class HookAnswer(RootModel[SetUpAnswer | PendingApprovals]):
    """A hook's answer. That to `tear_down` or `decide` is not read, beyond its 2xx status."""


def _under(prefix: str, metadata: Mapping[str, str]) -> dict[str, str]:
    return {
        name.removeprefix(prefix): it for name, it in metadata.items() if name.startswith(prefix)
    }
