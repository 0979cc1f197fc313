"""Values that a schema allows, or fails to forbid, and that code seldom expects. None is a URL."""

from copy import deepcopy
from functools import reduce
from operator import getitem


def nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), 1)


TEXTS = [
    *("", " ", "a\0b", "\ud800", "\r\nX: y", "{{", "%", "\\", "²", "ß" * 199, "x" * 70_000),
    *("-1", "0", "1e400", "nan", "9" * 30, "9" * 5000, "2147483648"),
    *("0001-01-01", "9999-12-31", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00"),
]
VALUES = [
    *TEXTS,
    *(None, True, 0, -1, 2**31, 2**63, 10**400, 1e308, 1e-320, [], [[]], {}, {"a\0": "\ud800"}),
    *(nested(depth) for depth in (30, 130, 260)),
]


def _places(value, path=()):
    if path:
        yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(item, (*path, key))


def spoiled(document, random):
    """A copy with junk in one place."""
    copy = deepcopy(document)
    *outer, last = random.choice(list(_places(copy)))
    reduce(getitem, outer, copy)[last] = random.choice(VALUES)
    return copy
