"""Who may do what. People have roles and keys have scopes, and a role is a set of scopes."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.accounts.models import Role, Scope
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import ServiceError

SCOPES_OF: Mapping[Role, frozenset[Scope]] = {
    Role.VIEWER: frozenset({Scope.READ}),
    Role.MEMBER: frozenset({Scope.READ, Scope.RUN, Scope.CONFIGURE}),
    Role.OWNER: frozenset(Scope),
}
MEANING_OF: Mapping[Scope, str] = {
    Scope.READ: "read agents, suites, runs and usage",
    Scope.RUN: "launch and stop runs",
    Scope.CONFIGURE: "change agents, rulebooks, suites and webhooks",
    Scope.ADMINISTER: "manage the organisation, its members and its plan",
}
# A suspended organisation can still read, pay, export and leave.
_SUSPENDED_FROM = frozenset({Scope.RUN, Scope.CONFIGURE})


class Forbidden(ServiceError):
    code, status = "forbidden", 403


class Suspended(ServiceError):
    code, status = "organisation_suspended", 403

    def __init__(self) -> None:
        super().__init__(
            "This organisation is suspended. Its data can be read and exported, but nothing can "
            "be run or changed. Contact the operator of this service."
        )


@dataclass(frozen=True, kw_only=True)
class Caller:
    """A person or an API key, acting in one organisation."""

    organisation_id: UUID
    name: str
    """As the audit log shows it."""
    scopes: frozenset[Scope]
    suspended: bool
    user_id: UUID | None = None
    """None for a key."""

    def session(self) -> AbstractContextManager[Session]:
        return tenant_session(self.organisation_id, actor=self.name)

    def may(self, scope: Scope | str) -> bool:
        return scope in self.scopes and not (self.suspended and scope in _SUSPENDED_FROM)

    def require(self, scope: Scope) -> Self:
        if self.may(scope):
            return self
        if scope in self.scopes:
            raise Suspended
        if self.user_id:
            raise Forbidden(f"Your role cannot {MEANING_OF[scope]}. An owner can change your role.")
        raise Forbidden(f"This API key cannot {MEANING_OF[scope]}. It needs the `{scope}` scope.")
