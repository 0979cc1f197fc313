"""`tillproof admin reseal`."""

from collections import Counter
from dataclasses import dataclass

from tillproof.infra.settings import PREFIX
from tillproof.privacy import rotation
from tillproof.schema import metadata

_KEY, _OTHERS = f"{PREFIX}ENCRYPTION_KEY", f"{PREFIX}OTHER_ENCRYPTION_KEYS"


@dataclass(frozen=True)
class Report:
    text: str
    complete: bool


def reseal(*, check_only: bool, key_is_lost: bool) -> Report:
    if key_is_lost and not check_only:
        rotation.forget_known_key()
    rotation.require_known_key()
    lines = []
    if not check_only:
        moved = rotation.survey(metadata, reseal=True).under_other_keys
        lines += _listed("Sealed again", moved)
    # Counted afresh, since the service goes on writing.
    left = rotation.survey(metadata)
    lines.append(f"Under {_KEY}: {left.current.total():,}")
    lines += _listed("Still under another key", left.under_other_keys)
    if left.unreadable:
        lines += _listed("Under none of these keys", left.unreadable)
        lines.append(f"Add their key to {_OTHERS}, or have those credentials saved again.")
    if left.under_other_keys:
        lines.append(f"Keep {_OTHERS}. Once every process has this {_KEY}, reseal again.")
    else:
        lines.append(f"If every process has this {_KEY}, {_OTHERS} can go.")
        lines.append("Keep a copy of an old key for as long as the backups made under it.")
    return Report("\n".join(lines), complete=not (left.under_other_keys or left.unreadable))


def _listed(what: str, counts: Counter[str]) -> list[str]:
    return [f"{what}: {counts.total():,}", *(f"  {name}: {it:,}" for name, it in counts.items())]
