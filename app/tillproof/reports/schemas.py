from datetime import datetime
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import Field

from tillproof.infra.fields import Input, Label, Output
from tillproof.reports.models import LinkStatus


class Format(StrEnum):
    JSON = "json"
    CSV = "csv"
    JUNIT = "junit"
    MARKDOWN = "markdown"
    HTML = "html"
    PDF = "pdf"


class ExportQuery(Input):
    format: Format = Format.JSON


class NewShareLink(Input):
    name: Label | None = None
    """Who or what it is for. Its readers do not see this."""
    expires_in_days: Annotated[int, Field(strict=True, ge=1, le=3650)] | None = None
    """Left out, it works until it is revoked."""


class ShareLinkOut(Output):
    id: UUID
    run_id: UUID
    name: str | None
    last_four: str
    """The end of its address, to tell it from others."""
    status: LinkStatus
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class MadeShareLink(ShareLinkOut):
    url: str
    """Anyone who has it can read the run. It cannot be had again."""
