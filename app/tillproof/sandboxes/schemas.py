from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from tillproof.infra.fields import Input, Label, Output


class NewSandboxKey(Input):
    name: Label = "Staging"
    """Where it will be set."""


class SandboxKeyOut(Output):
    id: UUID
    name: str
    last_four: str
    created_at: datetime
    last_used_at: datetime | None
    """To the minute."""
    revoked_at: datetime | None


class StripeSettings(Output):
    api_key: str
    """In place of the Stripe secret key. It is not shown again."""
    api_base: str
    """In place of `https://api.stripe.com`."""
    mcp_url: str


class MadeKey(StripeSettings, SandboxKeyOut):
    pass


class NewKeyLease(Input):
    minutes: Annotated[int, Field(strict=True, ge=1, le=1440)] = 60
    """How long it lasts if it is not released."""


class KeyLease(StripeSettings):
    id: UUID
    """The `key_lease_id` of a run."""
    expires_at: datetime
    """Later than this, it lasts while a run uses it, and for ten minutes after."""
