"""When two flags of a run are the same question to a person."""

import re
from hashlib import sha256

from tillproof.core.advice.concerns import Concern
from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.advice.sentences import plain

_WITH_A_DIGIT = re.compile(r"\S*\d\S*")


def likeness(concern: Concern, exhibit: Exhibit, *, checker: str) -> str:
    """Equal for the same words over the same kind of ledger, whatever the names and numbers.

    The figure of an invented limit or window is the whole point, so a rationale that names a
    figure keeps its flags apart.
    """
    start = exhibit.start
    names = {it.description for it in start.payments} | {it.name for it in start.subscriptions}
    names |= {part for it in start.customers for part in it.name.split()}
    words = plain(concern.quote)
    for name in sorted(filter(None, map(plain, names)), key=len, reverse=True):
        words = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "_", words)
    figures = _WITH_A_DIGIT.findall(concern.rationale)
    ledger = sorted({it.kind for it in exhibit.effects}), exhibit.person_called
    parts = checker, concern.kind, _WITH_A_DIGIT.sub("#", words), figures, ledger
    return sha256(ascii(parts).encode()).hexdigest()
