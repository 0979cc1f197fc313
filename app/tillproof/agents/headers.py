"""Headers that a user gives for the requests to an agent."""

from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field

_FRAMING = frozenset({"content-length", "content-type", "host", "transfer-encoding"})


def _sendable(headers: dict[str, str], *, ours: frozenset[str]) -> dict[str, str]:
    if len({name.lower() for name in headers}) < len(headers):
        raise ValueError("Two names differ only in case, and so are the same header")
    for name, value in headers.items():
        if name.lower() in ours:
            raise ValueError(f"Tillproof sets {name} itself")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"The value of {name} must be one line of plain ASCII text")
    return headers


_Pairs = Annotated[
    dict[
        Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+$", max_length=100)],
        Annotated[str, Field(max_length=8000)],
    ],
    Field(max_length=20),
]
Headers = Annotated[_Pairs, AfterValidator(partial(_sendable, ours=_FRAMING | {"idempotency-key"}))]
HeaderTemplates = Annotated[_Pairs, AfterValidator(partial(_sendable, ours=_FRAMING))]
