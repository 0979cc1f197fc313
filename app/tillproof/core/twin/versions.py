"""API versions. State has none; the route table and the shapes are chosen by it."""

CURRENT_VERSION = "2026-12-16.endive"
_SERVED = frozenset({CURRENT_VERSION})


def served_version(requested: str | None) -> str:
    """The version that answers a `Stripe-Version`: itself if it is served, else the current one."""
    return requested if requested in _SERVED else CURRENT_VERSION
