"""API versions. Records and rules know only the current one; `older/` translates for the rest."""

import re
from collections.abc import Sequence

from tillproof.core.twin.errors import Gap

CURRENT_VERSION = "2026-12-16.endive"
OLDEST_VERSION = "2020-08-27"
_VERSION = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(\.[a-z]{1,20})?")
_RESHAPED_EARLIER = re.compile(r"charge|credit_note|invoice|payment_intent|subscription")


def named_version(header: str | None) -> str | None:
    """The version in a `Stripe-Version` header, less any beta flags. A later one is ours."""
    found = _VERSION.match(header or "")
    if found is None:
        return None
    return found[0] if predates(found[0], CURRENT_VERSION) else CURRENT_VERSION


def predates(version: str, other: str) -> bool:
    return version.partition(".")[0] < other.partition(".")[0]


def require_known_shapes(version: str, path: str, expansions: Sequence[str]) -> None:
    """Raise a Gap rather than give a very old SDK an object that it would silently misread."""
    if predates(version, OLDEST_VERSION) and _RESHAPED_EARLIER.search(
        " ".join([path, *expansions])
    ):
        raise Gap(f"this call in API version {version}; it needs {OLDEST_VERSION} or later")
