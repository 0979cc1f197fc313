"""Headers as people paste them. No message here repeats the text, which holds secrets."""

import json
import re
from collections.abc import Iterator

_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u00a0", "''\"\" ", "\u200b\ufeff")
_CURL_OPTION = re.compile(r"(?:-H(?=['\"])|-H\s+|--header[\s=]+)(.*)")
_LINE_GOES_ON = "\\^` \t"
_QUOTED = re.compile(r"""(['"])((?:(?!\1).)*)\1""")
_PAIR = re.compile(r"""(['"]?)(?P<name>[A-Za-z0-9_.-]{1,100})\1\s*:(?!//)(?P<value>.*)""")
_MAX_LINE_CHARACTERS = 8200
_EXAMPLE = "as in “Authorization: Bearer abc123”"


def read_headers(text: str) -> dict[str, str]:
    """Take `Name: value` lines, curl's `-H` options or a JSON object. Raises ValueError."""
    headers: dict[str, str] = {}
    for name, value in _pairs(text.translate(_QUOTES).strip()):
        if not value:
            raise ValueError(f"A header has no value; put it on the same line, {_EXAMPLE}")
        if name in headers:
            raise ValueError("A header is given twice; keep one")
        # It comes along with most examples, and is what is sent anyway.
        if not (name.lower() == "content-type" and value.startswith("application/json")):
            headers[name] = value
    return headers


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    if text.startswith("{"):
        yield from _json_pairs(text)
        return
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if len(line) > _MAX_LINE_CHARACTERS:
            raise ValueError(f"Line {number} is too long for a header")
        if not line:
            continue
        option = _CURL_OPTION.fullmatch(line)
        pair = _PAIR.fullmatch(_unquoted(option[1].rstrip(_LINE_GOES_ON) if option else line))
        if not pair:
            raise ValueError(f"Line {number} must be one name, a colon and a value, {_EXAMPLE}")
        value = pair["value"].strip()
        yield pair["name"], _unquoted(value.removesuffix(",") if pair[1] else value)


def _json_pairs(text: str) -> list[tuple[str, str]]:
    try:
        pairs = json.loads(text, object_pairs_hook=list)
    except (ValueError, RecursionError):
        pairs = None
    if pairs is None or not all(isinstance(value, str) for _, value in pairs):
        raise ValueError(f"That is not JSON of names and texts; write one a line, {_EXAMPLE}")
    return [(name.strip(), value.strip()) for name, value in pairs]


def _unquoted(text: str) -> str:
    quoted = _QUOTED.fullmatch(text)
    return quoted[2].strip() if quoted else text
