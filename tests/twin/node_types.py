"""Which fields Stripe always sends, if only as null. Only stripe-node's types tell that.

It matters most in Python, where reading a field that was not sent raises AttributeError.
"""

import re
from functools import cache
from pathlib import Path

from tests.twin.sdk import require

EXAMPLE = Path(__file__).parents[2] / "examples" / "node_agent"
_OPENING = re.compile(r"( *)(?:export )?(?:declare )?(interface|namespace) (\w+)")
_FIELD = re.compile(r" +(\w+)(\??): (.*)")


def installed():
    folder = EXAMPLE / "node_modules" / "stripe"
    require(folder.is_dir(), "`npm install --prefix examples/node_agent`")
    return folder


@cache
def _files():
    """By `object`, the text of the file that declares it."""
    texts = (it.read_text() for it in (installed() / "cjs" / "resources").rglob("*.d.ts"))
    return {name: it for it in texts for name in re.findall(r"\n {4}object: '([\w.]+)';", it)}


@cache
def _interfaces(object_name):
    """By path, as in `("Charge", "Outcome")`, each field's optional mark and type."""
    found, path, depth = {}, [], None
    for line in _files()[object_name].splitlines():
        if opening := _OPENING.match(line):
            path[len(opening[1]) // 4 :] = [opening[3]]
            depth = len(opening[1]) + 4 if opening[2] == "interface" else None
        elif (field := _FIELD.match(line)) and field.start(1) == depth:
            found.setdefault(tuple(path), {})[field[1]] = field[2], field[3]
    return found


def left_out(body):
    """The fields of an object, and of its parts, that Stripe would have sent."""
    types = _interfaces(body["object"])
    own = ("", f"'{body['object']}';")
    path = next(it for it, fields in types.items() if fields.get("object") == own)
    return set(_left_out(body, types, path, body["object"]))


def _left_out(body, types, path, where):
    for name, (optional, annotation) in types.get(path, {}).items():
        if name not in body and not optional:
            yield f"{where}.{name}"
        value, inner = body.get(name), re.search(rf"\b{path[-1]}\.(\w+)", annotation)
        for part in value if isinstance(value, list) else [value]:
            if inner and isinstance(part, dict):
                yield from _left_out(part, types, (*path, inner[1]), f"{where}.{name}")
