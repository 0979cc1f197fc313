from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from tillproof.agents.schemas import Rate
from tillproof.core.scenarios.cases import Shop
from tillproof.core.scenarios.pressure import Language
from tillproof.infra.fields import Input, Label, Output
from tillproof.stress.plan import Kind

DEFAULT_SEED = 1


def _in_utc(moment: datetime) -> datetime:
    if not 2000 <= moment.year <= 2999:
        raise ValueError("Check the year")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]


class Casting(Input):
    """What a stress test or a red team may be told, beside its suite."""

    seed: Annotated[int, Field(strict=True, ge=0, lt=2**53)] | None = None
    """For a generated suite. The same seed, rulebook and figures give the same cases. Default 1."""
    languages: Annotated[list[Language], Field(min_length=1, max_length=3)] | None = None
    """One for `stress_check`, and up to three for `stress_full`. Default English."""
    shop: Shop | None = None
    """For this stress test alone, in place of the figures that are remembered for the agent."""


class NewPermission(Input):
    environment: Label
    """Where the agent runs, such as `staging`."""
    contact: Label
    """Whom to reach if a test does harm."""
    starts_at: Moment
    """A time without a zone is UTC."""
    ends_at: Moment
    """A run that is still going then is stopped."""
    attempts_per_minute: Rate | None = None
    """How often a conversation may start. The agent's own rate holds too."""
    rulebook_version: Annotated[int, Field(strict=True, ge=1)] | None = None
    """The version that was reviewed. If another has replaced it, nothing is signed off."""
    shop: Shop | None = None
    """The shop's figures, which are remembered for the agent's stress tests."""

    @field_validator("ends_at")
    @classmethod
    def _leaves_time(cls, ends_at: datetime, info: ValidationInfo) -> datetime:
        if "starts_at" in info.data and ends_at <= info.data["starts_at"]:
            raise ValueError("Must be after the start")
        if ends_at <= datetime.now(UTC):
            raise ValueError("Must be in the future")
        return ends_at


class Standing(StrEnum):
    IN_FORCE = "in_force"
    UPCOMING = "upcoming"
    NEEDS_SIGN_OFF = "needs_sign_off"
    ENDED = "ended"
    WITHDRAWN = "withdrawn"


class PermissionOut(Output):
    id: UUID
    agent_id: UUID
    status: Standing
    """`needs_sign_off` once the rulebook has changed. Only one that is `in_force` can launch."""
    environment: str
    contact: str
    starts_at: datetime
    ends_at: datetime
    attempts_per_minute: int | None
    rulebook_version: int
    """The rulebook whose answer keys are signed off."""
    signed_by: str
    created_at: datetime
    withdrawn_at: datetime | None


class StressBrief(Output):
    kind: Kind
    seed: int
    languages: tuple[Language, ...]
    retest_of: UUID | None
