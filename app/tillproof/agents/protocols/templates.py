"""The parts of a request that several protocols let a user write."""

import re
from collections.abc import Collection
from typing import TypeVar

from pydantic import AfterValidator, JsonValue

from tillproof.agents.protocols import placeholders

Template = TypeVar("Template", bound=JsonValue)
_CREDENTIAL = re.compile(
    r"authori[sz]ation|cookie|api[-_]?key|token|secret|password", re.IGNORECASE
)


def with_placeholders(known: Collection[str]) -> AfterValidator:
    def check(template: Template) -> Template:
        placeholders.check(template, known)
        return template

    return AfterValidator(check)


def is_credential(name: str, value: str) -> bool:
    return bool(_CREDENTIAL.search(name)) and not placeholders.named_in(value)


def _no_credentials(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if is_credential(name, value):
            raise ValueError(
                f"{name} looks like a credential, and these headers are not secret; "
                "put it in the agent's own headers, which are encrypted"
            )
    return headers


NO_CREDENTIALS = AfterValidator(_no_credentials)
