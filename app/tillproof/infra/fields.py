"""Input types that more than one feature takes."""

import re
import unicodedata
from contextlib import suppress
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints


def _one_line(text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in text):
        raise ValueError("Must be one line of text, without control characters")
    return text


Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_one_line),
]

_EMAIL = re.compile(r"[a-z0-9!#$%&'*+/=?^_`{|}~-][a-z0-9!#$%&'*+/=?^_`{|}~.-]*@[a-z0-9][a-z0-9.-]*")


def _one_address(text: str) -> str:
    """In the one spelling that is stored and compared: lower case, with the domain in ASCII."""
    name, _, domain = text.lower().rpartition("@")
    with suppress(UnicodeError):
        address = f"{name}@{domain.encode('idna').decode()}"
        # A mail header would read "=?" as the start of encoded text.
        if _EMAIL.fullmatch(address) and "=?" not in address:
            return address
    raise ValueError("Enter one email address, such as name@example.com")


Email = Annotated[Label, AfterValidator(_one_address)]


def matching(pattern: str, advice: str) -> AfterValidator:
    """Like pydantic's `pattern`, but refuses in words rather than with the expression."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


class Input(BaseModel):
    """A request's body or query. Unknown fields are refused, so that no typo is ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)
