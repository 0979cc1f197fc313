from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from tillproof.infra.addresses import AddressPolicy, check_url
from tillproof.infra.fields import Input, Label, Output, matching
from tillproof.infra.model_client import Provider
from tillproof.infra.settings import settings


def _callable_url(url: str) -> str:
    check_url(url, AddressPolicy(settings().allowed_networks))
    return url


BaseUrl = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_callable_url)
]
Key = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=4000),
    matching(r"[!-~]+", "Paste the key alone, without spaces or the word Bearer"),
]


class NewModel(Input):
    provider: Provider
    """`compatible` is any server that speaks OpenAI's Chat Completions."""
    model: Label
    base_url: BaseUrl | None = None
    """Needed for `compatible`. Otherwise the provider's own."""
    key: Key | None = Field(default=None, repr=False)
    """Stored encrypted, and never shown. Left out, the saved one stays while the address does."""


class Source(StrEnum):
    OWN_KEY = "own_key"
    GATEWAY = "gateway"
    NONE = "none"


class ModelOut(Output):
    source: Source
    provider: Provider | None = None
    model: str | None = None
    base_url: str | None = None
    """Null for the gateway."""
    has_key: bool = False
    saved_at: datetime | None = None


class ModelTested(Output):
    model: str
    seconds: float
