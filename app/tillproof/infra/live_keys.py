"""Live Stripe keys, which move real money. One is never stored, logged, sent or used."""

import json
import re
from collections.abc import Iterable, Iterator

from pydantic_core import to_jsonable_python

from tillproof.core.documents import Mistake
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.infra.errors import InvalidInput

SEEN = Reason(
    code=ReasonCode.LIVE_KEY,
    message="A live Stripe key was seen, so the test was stopped at once. The key was not stored. "
    "An agent that holds one can move real money: take it out of the test environment, and roll "
    "it in Stripe.",
)
REFUSAL = "This holds a live Stripe key, which Tillproof never takes. Remove it"
_STAND_IN = "sk_live_withheld"
# The underscore may be escaped for a URL or for JSON. After a letter, as in `task_live_update`,
# only a long run of characters makes it a key.
_PREFIX = r"[sr]k(?:_|%5[fF]|\\u005[fF])live(?:_|%5[fF]|\\u005[fF])"
_KEY = re.compile(rf"(?<![A-Za-z]){_PREFIX}\w{{6,}}|{_PREFIX}[A-Za-z0-9]{{20,}}", re.ASCII)
# Far quicker to look for, and unlike "live" it is not in every "delivery".
_MIDDLE = re.compile(r"live[_%\\]")
_OVERLAP_BYTES = 64


class LiveKeyFound(Exception):
    pass


def holds_one(*texts: str | bytes | None) -> bool:
    return any(
        _found_in(text if isinstance(text, str) else text.decode("latin-1"))
        for text in texts
        if text
    )


def withheld(text: str, *, instead: str = _STAND_IN) -> str:
    """`text` without its keys. By default, whoever reads it next still finds that it had one."""
    return _KEY.sub(instead, text) if "live" in text else text


def screened(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Raises LiveKeyFound in place of the chunk that shows a key, wherever the chunks are cut."""
    tail = b""
    for chunk in chunks:
        # Whatever starts at the head of a full tail has been judged, with the letter before it.
        if _found_in((tail + chunk).decode("latin-1"), start=int(len(tail) == _OVERLAP_BYTES)):
            raise LiveKeyFound
        tail = (tail + chunk)[-_OVERLAP_BYTES:]
        yield chunk


def refuse_in(**fields: object) -> None:
    """Raise InvalidInput for each field that holds one, however deep."""
    if holding := [name for name, value in fields.items() if holds_one(_as_text(value))]:
        raise InvalidInput(*(Mistake(name, REFUSAL) for name in holding))


def _found_in(text: str, *, start: int = 0) -> bool:
    return bool(_MIDDLE.search(text) and _KEY.search(text, start))


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    # Pydantic's own encoder raises on half a character, which is for a later check to name.
    return json.dumps(value, ensure_ascii=False, default=to_jsonable_python).replace("\\n", " ")
