import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from tillproof.infra.fields import Input, Output


def _test_mode_only(key: str) -> str:
    if re.search(r"[sr]k_live_", key):
        raise ValueError(
            "This is a live key, which moves real money. It was not stored or used. "
            "Give a sandbox's secret key, which starts with sk_test_"
        )
    if key.startswith("pk_"):
        raise ValueError(
            "This is a publishable key, which cannot make customers or read payments. "
            "Give a sandbox's secret key, which starts with sk_test_"
        )
    if not re.fullmatch(r"[sr]k_test_[A-Za-z0-9]{8,}", key):
        raise ValueError("Paste the key alone. It starts with sk_test_, or rk_test_ if restricted")
    return key


class NewConnection(Input):
    key: Annotated[
        str,
        StringConstraints(strip_whitespace=True, max_length=500),
        AfterValidator(_test_mode_only),
    ] = Field(repr=False)
    """A test-mode secret or restricted key. Stored encrypted, and never shown again."""


class ConnectionOut(Output):
    connected: bool
    account_id: str | None = None
    name: str | None = None
    last_four: str | None = None
    """Of the key."""
    saved_at: datetime | None = None
    awaiting_clean_up: int = 0
    """How many attempts still have customers in the account."""


class Removed(Output):
    left_behind: int
    """How many attempts' objects could not be cleaned up before the key was forgotten."""
