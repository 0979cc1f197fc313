"""`tillproof admin reseal`."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import PREFIX, settings
from tillproof.privacy import rotation
from tillproof.schema import metadata

_KEY, _OTHERS = f"{PREFIX}ENCRYPTION_KEY", f"{PREFIX}OTHER_ENCRYPTION_KEYS"
# Enough to tell the old key from the new one by eye.
_SHOWN_CHARACTERS = 4


@dataclass(frozen=True)
class Report:
    text: str
    complete: bool


def reseal(*, check_only: bool, key_is_lost: bool) -> Report:
    _require_the_given_key()
    if not key_is_lost:
        rotation.require_known_key()
    elif not check_only:
        rotation.forget_known_key()
        rotation.require_known_key()
    lines = []
    if not check_only:
        moved = rotation.survey(metadata, reseal=True).under_other_keys
        lines += _listed("Sealed again", moved)
    # Counted afresh, since the service goes on writing.
    left = rotation.survey(metadata)
    beginning = settings().encryption_key.get_secret_value()[:_SHOWN_CHARACTERS]
    lines.append(f"Under {_KEY} ({beginning}…): {left.current.total():,}")
    lines += _listed("Still under another key", left.under_other_keys)
    if left.unreadable:
        lines += _listed("Under none of these keys", left.unreadable)
        lines.append(f"Add their key to {_OTHERS}, or have those credentials saved again.")
    if left.under_other_keys:
        lines.append(f"Keep {_OTHERS}. Once every process has this {_KEY}, reseal again.")
    if complete := not (left.under_other_keys or left.unreadable):
        lines += _what_to_keep(beginning)
    return Report("\n".join(lines), complete=complete)


def _require_the_given_key() -> None:
    """Beside a running `tillproof up`, its settings take the place of the command's own."""
    given = os.environ.get(_KEY)
    if given and given != settings().encryption_key.get_secret_value():
        raise Misconfigured(
            f"The running `tillproof up` seals with another key than this {_KEY}, so nothing was "
            "changed. Stop it first."
        )


def _what_to_keep(beginning: str) -> Iterator[str]:
    yield f"Keep the key that begins with {beginning}: it alone opens the data."
    yield "If it is the old one, nothing is rotated yet."
    if settings().other_encryption_keys:
        yield f"If it is the new one, and every process seals with it, {_OTHERS} can go."
        yield "Keep a copy of an old key for as long as the backups made under it."


def _listed(what: str, counts: Counter[str]) -> list[str]:
    return [f"{what}: {counts.total():,}", *(f"  {name}: {it:,}" for name, it in counts.items())]
