"""Lists: filters, newest first, paged by cursor."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic

from tillproof.core.twin.account import Account, R
from tillproof.core.twin.errors import only_one_of
from tillproof.core.twin.kinds import Kind
from tillproof.core.twin.params import Group, Parser, integer, text, time_range
from tillproof.core.twin.routes import Call, Page, Route

DEFAULT_LIMIT = 10
LIMIT = integer(1, 100)
_PAGING = {"limit": LIMIT, "starting_after": text, "ending_before": text}


@dataclass(frozen=True)
class Filter(Generic[R]):
    parser: Parser
    keeps: Callable[[Call, R, Any], bool]
    names: Kind[Any] | None = None
    """Set where the value is an id, which must exist."""


def equal(parser: Parser, value_of: Callable[[Any], object]) -> Filter[Any]:
    return Filter(parser, lambda _, record, wanted: value_of(record) == wanted)


def during(time_of: Callable[[Any], int | None]) -> Filter[Any]:
    return Filter(time_range, lambda _, r, span: (at := time_of(r)) is not None and at in span)


def belonging_to(kind: Kind[Any], id_of: Callable[[Account, Any], str | None]) -> Filter[Any]:
    return Filter(text, lambda call, record, wanted: id_of(call.account, record) == wanted, kind)


CREATED = {"created": during(lambda record: record.created)}


def off_the_clock(parents: str) -> Callable[[Call, Any], bool]:
    """Stripe lists what lives on a test clock only under a parent that the call names."""
    return lambda call, record: (
        bool(call.params.keys() & parents.split()) or not call.account.clock_of(record.customer)
    )


def newest_first(records: Iterable[R]) -> list[R]:
    return sorted(records, key=lambda record: record.created)[::-1]


def listing(
    path: str,
    kind: Kind[R],
    filters: Mapping[str, Filter[R]],
    *,
    parent: Kind[Any] | None = None,
    scope: Callable[[Call, R], bool] = lambda call, record: True,
    required: str = "",
    lacks: str = "",
    retired: str = "",
) -> Route:
    """A list route. `parent` is the kind that the path names; `scope` always applies."""

    def handle(call: Call) -> Page:
        if parent:
            call.target(parent)
        given = {name: filters[name] for name in call.params if name in filters}
        for name, chosen in given.items():
            if chosen.names:
                call.named(chosen.names, name)
        kept = [
            record
            for record in _beyond_cursor(call, kind)
            if scope(call, record)
            and all(chosen.keeps(call, record, call.params[name]) for name, chosen in given.items())
        ]
        limit = call.params.get("limit", DEFAULT_LIMIT)
        page = kept[-limit:] if "ending_before" in call.params else kept[:limit]
        return Page(page, has_more=len(kept) > limit)

    fields = {**_PAGING, **{name: chosen.parser for name, chosen in filters.items()}}
    return Route(f"GET {path}", kind, handle, Group(fields, required, lacks, retired), paged=True)


def _beyond_cursor(call: Call, kind: Kind[R]) -> list[R]:
    """The cursor is placed before filtering: its object may have left the list since."""
    records = newest_first(kind.records(call.account))
    if "starting_after" in call.params and "ending_before" in call.params:
        raise only_one_of("ending_before", "starting_after")
    if "starting_after" in call.params:
        return records[records.index(call.named(kind, "starting_after")) + 1 :]
    if "ending_before" in call.params:
        return records[: records.index(call.named(kind, "ending_before"))]
    return records
