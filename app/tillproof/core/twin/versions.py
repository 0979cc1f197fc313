"""API versions. State has none; the route table and the shapes are chosen by it."""

import re
from collections.abc import Sequence

from tillproof.core.twin.errors import Gap, quoted

CURRENT_VERSION = "2026-12-16.endive"
_SERVED = frozenset({CURRENT_VERSION})
_RESHAPED = {
    "2022-11-15": re.compile(r"charge|payment_intent"),
    "2025-03-31": re.compile(r"subscription|invoice|credit_note"),
}
"""Objects that lost fields which agents rely on, by the version that took them away."""


def served_version(requested: str | None) -> str:
    """The version that answers a `Stripe-Version`: itself if it is served, else the current one."""
    return requested if requested in _SERVED else CURRENT_VERSION


def require_known_shapes(requested: str | None, path: str, expansions: Sequence[str]) -> None:
    """Raise a Gap rather than give an older SDK an object that it would silently misread."""
    for since, objects in _RESHAPED.items():
        if requested and requested < since and objects.search(" ".join([path, *expansions])):
            raise Gap(f"this call in API version {quoted(requested)}; it needs {since} or later")
