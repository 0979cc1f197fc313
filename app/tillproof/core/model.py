"""The base of the core's value types."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Immutable data that rejects unknown keys, so that a typo cannot drop a rule."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
