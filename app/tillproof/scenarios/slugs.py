"""Own scenarios and templates are launched by slug alike, so they must never share one."""

import re
import unicodedata
from collections.abc import Collection
from itertools import chain, count

from tillproof.core.scenarios.catalogue import templates

_RESERVED_PREFIXES = ("plan_change_", "plan_upgrade_", "plan_downgrade_")
# Leaves room for a number within the format's 80 characters.
_LONGEST_STEM = 72


def in_ascii(name: str) -> str:
    """`Café smoke-test!` as `cafe_smoke_test`. Blank for a name without Latin letters or digits."""
    unaccented = (it for it in unicodedata.normalize("NFKD", name) if not unicodedata.combining(it))
    return "_".join(re.findall("[a-z0-9]+", "".join(unaccented).casefold()))


def from_title(title: str) -> str:
    words = in_ascii(title)
    return (words if words[:1].isalpha() else f"scenario_{words}")[:_LONGEST_STEM].rstrip("_")


def is_reserved(slug: str) -> bool:
    return slug in templates() or slug.startswith(_RESERVED_PREFIXES)


def free_slug(wanted: str, taken: Collection[str]) -> str:
    """`wanted`, or the nearest slug to it that is neither reserved nor taken."""
    stem = (f"own_{wanted}" if is_reserved(wanted) else wanted)[:_LONGEST_STEM]
    numbered = (f"{stem}_{number}" for number in count(2))
    safely_numbered = (f"own_{it}" if is_reserved(it) else it for it in numbered)
    slugs = chain([wanted, stem], safely_numbered)
    return next(it for it in slugs if it not in taken and not is_reserved(it))
