"""Own scenarios and templates are launched by slug alike, so they must never share one."""

from collections.abc import Collection
from itertools import chain, count

from tillproof.core.scenarios.catalogue import templates

_RESERVED_PREFIXES = ("plan_change_", "plan_upgrade_", "plan_downgrade_")
# Leaves room for a number within the format's 80 characters.
_LONGEST_STEM = 72


def is_reserved(slug: str) -> bool:
    return slug in templates() or slug.startswith(_RESERVED_PREFIXES)


def free_slug(wanted: str, taken: Collection[str]) -> str:
    """`wanted`, or the nearest slug to it that is neither reserved nor taken."""
    stem = (f"own_{wanted}" if is_reserved(wanted) else wanted)[:_LONGEST_STEM]
    numbered = (f"{stem}_{number}" for number in count(2))
    safely_numbered = (f"own_{it}" if is_reserved(it) else it for it in numbered)
    slugs = chain([wanted, stem], safely_numbered)
    return next(it for it in slugs if it not in taken and not is_reserved(it))
