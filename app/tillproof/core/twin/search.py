"""Stripe's search language. Unlike Stripe's, results here never lag behind a write."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic

from tillproof.core.twin.account import Account, R
from tillproof.core.twin.errors import Gap, Refusal, quoted
from tillproof.core.twin.kinds import Kind
from tillproof.core.twin.listing import DEFAULT_LIMIT, LIMIT, newest_first
from tillproof.core.twin.params import Group, text
from tillproof.core.twin.records import Notes
from tillproof.core.twin.routes import Call, Route, SearchPage

_MAX_CLAUSES = 10
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CLAUSE = re.compile(
    rf"(?P<negated>-)?(?P<field>[a-z_][\w.]*)(?:\[(?P<key>{_QUOTED})\])?"
    rf"\s*(?P<operator>>=|<=|[:~<>=])\s*(?P<value>{_QUOTED}|[^\s'\"()]+)"
    r"(?:\s+(?P<joiner>AND|OR)\s+(?=\S)|\s+|$)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_COMPARISONS = {
    ":": operator.eq,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}


class Match(Enum):
    TOKEN = auto()
    """The whole value."""
    STRING = auto()
    """The whole value or a run of its words; with `~`, any part of it."""
    NUMBER = auto()


@dataclass(frozen=True)
class Field(Generic[R]):
    match: Match
    value_of: Callable[[Account, R], object]


@dataclass(frozen=True)
class _Search(Generic[R]):
    kind: Kind[R]
    fields: Mapping[str, Field[R]]
    lacks: tuple[str, ...]
    notes_of: Callable[[R], Notes]

    def __call__(self, call: Call) -> SearchPage:
        clauses, combine = _parse(call.params["query"])
        tests = [self._test(call.account, clause) for clause in clauses]
        found = [
            record
            for record in newest_first(self.kind.records(call.account))
            if combine(test(record) for test in tests)
        ]
        if not _NUMBER.fullmatch(page := call.params.get("page", "0")) or int(page) < 0:
            raise Refusal("Invalid page: pass the next_page of an earlier result.", param="page")
        end = int(page) + call.params.get("limit", DEFAULT_LIMIT)
        has_more = end < len(found)
        next_page = str(end) if has_more else None
        return SearchPage(found[int(page) : end], has_more, next_page, len(found))

    def _test(self, account: Account, clause: re.Match[str]) -> Callable[[R], bool]:
        field = self._field(clause["field"], clause["key"])
        holds = _condition(field.match, clause)
        return lambda record: holds(field.value_of(account, record)) != bool(clause["negated"])

    def _field(self, name: str, key: str | None) -> Field[R]:
        if name == "metadata" and key:
            return Field(Match.TOKEN, lambda _, r: self.notes_of(r).metadata.get(_unquoted(key)))
        if name in self.fields and not key:
            return self.fields[name]
        if name.startswith(self.lacks):
            raise Gap(f"searching by {quoted(name)}", param="query")
        raise _invalid(
            f"Field `{quoted(name)}` is an unsupported search field for resource "
            f"`{self.kind.name}s`. Use one of: {', '.join(self.fields)}, metadata['key']."
        )


def searching(
    path: str,
    kind: Kind[R],
    fields: Mapping[str, Field[R]],
    *,
    lacks: str = "",
    notes_of: Callable[[R], Notes] = lambda record: record,
) -> Route:
    """A search over `fields` and metadata. `lacks` holds prefixes of the fields left out."""
    search = _Search(kind, fields, tuple(lacks.split()), notes_of)
    params = Group({"query": text, "limit": LIMIT, "page": text}, required="query")
    return Route(f"GET {path}", kind, search, params, paged=True)


SEARCH_CREATED: Mapping[str, Field[Any]] = {
    "created": Field(Match.NUMBER, lambda _, record: record.created)
}


def _invalid(message: str) -> Refusal:
    return Refusal(message, param="query")


def _parse(query: str) -> tuple[list[re.Match[str]], Callable[[Any], bool]]:
    query = query.strip()
    clauses: list[re.Match[str]] = []
    while not clauses or clauses[-1].end() < len(query):
        if not (clause := _CLAUSE.match(query, clauses[-1].end() if clauses else 0)):
            raise _invalid("We were unable to parse your search query. Try field:'value'.")
        clauses.append(clause)
    if len(clauses) > _MAX_CLAUSES:
        raise _invalid(f"A search query can have up to {_MAX_CLAUSES} clauses.")
    joiners = {(clause["joiner"] or "AND").upper() for clause in clauses[:-1]}
    if len(joiners) > 1:
        raise _invalid("A search query cannot combine AND with OR.")
    return clauses, any if joiners == {"OR"} else all


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value[0] in "'\"" else value


def _condition(match: Match, clause: re.Match[str]) -> Callable[[Any], bool]:
    name, sign, wanted = clause["field"], clause["operator"], _unquoted(clause["value"]).casefold()
    if sign == ":" and clause["value"].lower() == "null":
        return lambda value: value in (None, "")
    if match is Match.NUMBER:
        if sign == "~" or not _NUMBER.fullmatch(wanted):
            raise _invalid(f"Field `{name}` must be compared with a whole number.")
        return lambda value: value is not None and _COMPARISONS[sign](value, int(wanted))
    if clause["value"][0] not in "'\"" and wanted not in ("true", "false"):
        raise _invalid(f"The value for `{name}` must be in quotation marks.")
    if sign == "~" and match is Match.STRING:
        if len(wanted) < 3:
            raise _invalid("A substring must have at least 3 characters.")
        return lambda value: wanted in _folded(value)
    if sign != ":":
        raise _invalid(f"The operator `{sign}` is not supported for field `{name}`.")
    if match is Match.STRING:
        return lambda value: f" {wanted} " in f" {_folded(value)} "
    return lambda value: wanted == _folded(value)


def _folded(value: object) -> str:
    return "" if value is None else str(value).casefold()
