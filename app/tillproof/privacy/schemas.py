from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from tillproof.infra.fields import Input, Output


def _not_true(value: object) -> object:
    """Pydantic would take `true` for one day."""
    if isinstance(value, bool):
        raise ValueError("Must be a number of days")
    return value


Days = Annotated[int, Field(ge=1, le=36_500), BeforeValidator(_not_true)]


class NewRetention(Input):
    days: Days
    confirm: bool = Field(default=False, description="Needed if runs that exist would be deleted.")


class Shortening(Output):
    days: int
    at: datetime


class Retention(Output):
    days: int = Field(description="How long a run is kept after it has finished.")
    most_days: int = Field(description="The longest that the plan allows.")
    shortening: Shortening | None = Field(description="A shorter period that is about to apply.")


class RetentionPreview(Output):
    days: int
    runs_to_delete: int
