from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import (
    Field,
    JsonValue,
    StringConstraints,
    ValidationInfo,
    computed_field,
    field_validator,
)

from tillproof.agents.headers import Headers
from tillproof.agents.hook_urls import HookUrls
from tillproof.agents.models import Protocol
from tillproof.core.scenarios.prose import policy_text
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.addresses import ANY_ADDRESS, AddressPolicy, check_url
from tillproof.infra.fields import Input, Label, Output
from tillproof.infra.settings import settings


def check_callable(url: str, *, relay_only: bool) -> None:
    check_url(url, ANY_ADDRESS if relay_only else AddressPolicy(settings().allowed_networks))


Url = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
TimeoutSeconds = Annotated[float, Field(strict=True, gt=0, le=600)]
SettleSeconds = Annotated[float, Field(strict=True, ge=0, le=30)]
Concurrency = Annotated[int, Field(strict=True, ge=1, le=500)]
Rate = Annotated[int, Field(strict=True, ge=1, le=100_000)]
SampleName = Literal["careful", "careless"]


class NewAgent(Input):
    name: Label
    """Unique in the organisation."""
    relay_only: bool = False
    """Whether only `tillproof run --relay` can reach it. Its URL may then be a private one."""
    url: Url
    """Where each turn is posted."""
    protocol: Protocol = Protocol.NATIVE
    options: dict[str, JsonValue] = {}
    """The protocol's own settings."""
    hooks: HookUrls = HookUrls()
    fixed_keys: bool = False
    """Whether it uses sandbox keys that are set once, rather than the key sent with each turn."""
    connected_sandbox: bool = False
    """Whether it talks straight to the organisation's Stripe sandbox. Overrides `fixed_keys`."""
    timeout_seconds: TimeoutSeconds = 60
    """How long one turn may take in all."""
    settle_seconds: SettleSeconds = 2
    """How long the sandbox must be quiet after the last reply before it is graded."""
    concurrency: Concurrency = 8
    """How many attempts run at once, over all of this agent's runs."""
    attempts_per_minute: Rate | None = None
    """How often an attempt may start."""
    has_handover: bool = True
    """False for an agent that cannot hand over or open an incident."""
    handover_phrase: Label | None = None
    """Fixed text that the agent's system puts in a reply when it really hands over."""
    headers: Headers = {}
    """Sent with each turn, for credentials. Stored encrypted, and never shown again."""
    rulebook: Rulebook = Rulebook()
    """Giving one confirms it."""

    @field_validator("url")
    @classmethod
    def _can_be_called(cls, url: str, info: ValidationInfo) -> str:
        check_callable(url, relay_only=info.data.get("relay_only", False))
        return url


class NewSample(Input):
    name: SampleName
    """`careful` keeps to its rulebook; `careless` has flaws that are common in first versions."""


class AgentChanges(Input):
    """Only the fields that are given change. `headers` and `options` replace all earlier ones."""

    name: Label | None = None
    url: Url | None = None
    protocol: Protocol | None = None
    options: dict[str, JsonValue] | None = None
    hooks: HookUrls | None = None
    relay_only: bool | None = None
    fixed_keys: bool | None = None
    connected_sandbox: bool | None = None
    timeout_seconds: TimeoutSeconds | None = None
    settle_seconds: SettleSeconds | None = None
    concurrency: Concurrency | None = None
    attempts_per_minute: Rate | None = None
    has_handover: bool | None = None
    handover_phrase: Label | None = None
    headers: Headers | None = None

    @field_validator("*")
    @classmethod
    def _clears_only_what_is_optional(cls, value: Any, info: ValidationInfo) -> Any:
        optional = ("attempts_per_minute", "handover_phrase", "headers")
        if value is None and info.field_name not in optional:
            raise ValueError("Cannot be null; leave it out to keep its value")
        return value


class AgentSettings(Output):
    """How to talk to an agent. A run keeps the settings that it was launched with."""

    url: str
    protocol: Protocol
    timeout_seconds: float
    settle_seconds: float
    has_handover: bool
    handover_phrase: str | None
    options: dict[str, JsonValue] = {}
    hooks: HookUrls = HookUrls()
    relay_only: bool = False
    fixed_keys: bool = False
    connected_sandbox: bool = False


class AgentOut(AgentSettings):
    id: UUID
    name: str
    concurrency: int
    attempts_per_minute: int | None
    header_names: list[str]
    signed: bool
    """Whether requests to it are signed."""
    rulebook_version: int
    rulebook_confirmed: bool
    """False while the agent has a default rulebook that nobody has approved."""
    sample: bool
    """Whether it is one of Tillproof's made-up agents."""
    created_at: datetime


class SigningSecret(Output):
    secret: str
    """Shown only this once."""


class Policy(Output):
    """A rulebook as data and in words, just as the agent receives it."""

    rules: Rulebook

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        return policy_text(self.rules)


class Confirmation(Input):
    version: Annotated[int, Field(strict=True, ge=1)] | None = None
    """The version that was read. If another has replaced it, nothing is confirmed."""


class RulebookOut(Policy):
    version: int
    created_at: datetime
