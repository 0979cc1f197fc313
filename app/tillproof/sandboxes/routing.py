"""Which sandbox a call on a fixed key belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass

from tillproof.core.twin import Mentions


@dataclass(frozen=True)
class Candidate:
    key_hash: bytes
    is_open: bool
    names: list[str]
    """Those of the call's mentions that are this sandbox's."""


def owner_named(mentions: Mentions, candidates: Sequence[Candidate]) -> Candidate | None:
    """The sandbox that the call names. Where it names two equally, the open one or the newer."""
    for names in mentions.by_weight:
        if owners := [it for it in candidates if not set(names).isdisjoint(it.names)]:
            return max(owners, key=lambda it: it.is_open)
    return None
