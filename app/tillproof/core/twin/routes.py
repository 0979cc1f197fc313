"""What a route is, and the routes that work alike for every kind of object."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tillproof.core.twin.account import Account, R
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.kinds import Kind
from tillproof.core.twin.params import MAX_METADATA_KEYS, Group, Params, Parser
from tillproof.core.twin.records import Notes, Record


@dataclass(frozen=True)
class Call:
    """A valid request, as a handler sees it. A handler may change the account and then raise."""

    account: Account
    ids: Sequence[str]
    """The ids in the path."""
    params: Params
    now: int
    """The time of the test clock that the call concerns, if there is one."""
    real_now: int
    """Payments, refunds and cards know of no test clock."""
    previewing: bool = False

    def at(self, moment: int) -> "Call":
        return replace(self, now=moment)

    def target(self, kind: Kind[R]) -> R:
        """The object that the path names first."""
        return kind.get(self.account, self.ids[0])

    def named(self, kind: Kind[R], param: str) -> R:
        """The object that a parameter names."""
        return kind.get(self.account, self.params[param], param)


@dataclass(frozen=True)
class Page:
    records: Sequence[Record]
    has_more: bool


@dataclass(frozen=True)
class SearchPage(Page):
    next_page: str | None
    total_count: int


@dataclass(frozen=True)
class Deleted:
    id: str


Result = Record | Page | Deleted


@dataclass(frozen=True)
class Route:
    pattern: str
    """As in `POST /v1/invoices/*/void`."""
    returns: Kind[Any]
    handler: Callable[[Call], Result]
    params: Group
    """All but `expand`, which every route takes."""
    paged: bool = False
    previews: bool = False
    """Whether all that the handler changes is dropped once its answer is rendered."""


def patterns_for(method: str, path: str) -> Iterator[tuple[str, list[str]]]:
    """The patterns that a call could match, most literal first, each with the ids it gives.

    In the routes that matter here, ids stand third and fifth (`/v1/customers/*/sources/*`), or
    fourth (`/v1/checkout/sessions/*`).
    """
    segments = path.split("/")
    for places in ((), (3,), (3, 5), (4,)):
        ids = [segments[place] for place in places if place < len(segments)]
        shape = ["*" if place in places else part for place, part in enumerate(segments)]
        if len(ids) == len(places) == shape.count("*") and all(ids):
            yield f"{method} {'/'.join(shape)}", ids


def annotate(notes: Notes, params: Params) -> None:
    """Apply `description` and `metadata`. An empty value unsets a key, or all of them."""
    if "description" in params:
        notes.description = params["description"]
    if "metadata" in params:
        merged = {**notes.metadata, **params["metadata"]} if params["metadata"] else {}
        notes.metadata = {key: value for key, value in merged.items() if value}
    if params.get("metadata") and len(notes.metadata) > MAX_METADATA_KEYS:
        raise Refusal(f"Metadata can have up to {MAX_METADATA_KEYS} keys.", param="metadata")


def retrieval(path: str, kind: Kind[R], *, lacks: str = "") -> Route:
    return Route(f"GET {path}", kind, lambda call: call.target(kind), Group({}, lacks=lacks))


def annotation(
    path: str,
    kind: Kind[R],
    fields: Mapping[str, Parser],
    *,
    lacks: str = "",
    retired: str = "",
    notes_of: Callable[[R], Notes] = lambda record: record,
) -> Route:
    """An update of which the twin has only the notes."""

    def update(call: Call) -> R:
        record = call.target(kind)
        annotate(notes_of(record), call.params)
        return record

    return Route(f"POST {path}", kind, update, Group(fields, lacks=lacks, retired=retired))
