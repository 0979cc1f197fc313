from datetime import date, datetime
from uuid import UUID

from pydantic import Field, ValidationInfo, field_validator

from tillproof.accounts.models import Role, Scope
from tillproof.infra.fields import Email, Input, Label, Output
from tillproof.infra.paging import Paging

_LONGEST_KEY_NAME = 100


class NewName(Input):
    name: Label


class NewRole(Input):
    role: Role


class NewInvitation(Input):
    email: Email
    role: Role


class NewKey(Input):
    name: Label
    scopes: set[Scope]
    expires_in_days: int | None = Field(default=None, ge=1, le=3650)

    @field_validator("name")
    @classmethod
    def _fits_in_an_actor(cls, name: str) -> str:
        if len(name) > _LONGEST_KEY_NAME:
            raise ValueError(f"Must have at most {_LONGEST_KEY_NAME} characters")
        return name


class AuditQuery(Paging, Input):
    action: Label | None = None
    """One action, such as `agent.created`, or every action on one kind of thing: `agent`."""
    actor: Label | None = None
    """Exactly as an entry gives it."""
    subject: Label | None = None
    """Any part of the subject, in upper or lower case."""
    since: date | None = None
    """The first day, in UTC."""
    until: date | None = None
    """The last day, in UTC."""

    @field_validator("until")
    @classmethod
    def _not_before_since(cls, until: date | None, info: ValidationInfo) -> date | None:
        if until and (since := info.data.get("since")) and until < since:
            raise ValueError("The last day cannot be before the first")
        return until


class AuditEntryOut(Output):
    id: UUID
    created_at: datetime
    actor: str
    """A person's email, an API key's name, or whoever else acted."""
    action: str
    """Such as `agent.created`. Expect new ones."""
    subject: str
    details: dict[str, str]
    description: str
    """The entry as a sentence. Its wording may change."""


class MemberOut(Output):
    id: UUID
    email: str
    role: Role
    joined_at: datetime


class OrganisationOut(Output):
    id: UUID
    name: str
    plan: str
    """The plan's slug."""
    suspended: bool
    scopes: list[Scope]
    """Those of the key that asked."""
