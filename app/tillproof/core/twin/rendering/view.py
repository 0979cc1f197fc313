"""A view of an account in one API version, and the pieces that several shapes share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tillproof.core.twin.account import Account, R
from tillproof.core.twin.kinds import Kind
from tillproof.core.twin.listing import DEFAULT_LIMIT
from tillproof.core.twin.records import Customer

Json: TypeAlias = dict[str, Any]

ACCOUNT_NAME = "Sandbox Shop"
ACCOUNT_COUNTRY = "DE"
_ADDRESS_PARTS = ("city", "country", "line1", "line2", "postal_code", "state")


@dataclass(frozen=True)
class Shape:
    fields: Callable[["View", Any], Json]
    nulls: tuple[str, ...]
    """Fields that Stripe sends and that nothing in a sandbox can set."""
    old_links: Mapping[str, Kind[Any]] = field(default_factory=dict)
    """What `expand` can follow in this version, and not in the current one."""
    later_fields: tuple[str, ...] = ()
    """Fields of later versions."""


def shape(nulls: str = "") -> Callable[[Callable[["View", Any], Json]], Shape]:
    """Make a shape of a function that gives an object's fields, less `id` and `object`."""
    return lambda fields: Shape(fields, tuple(nulls.split()))


@dataclass(frozen=True)
class View:
    account: Account
    now: int
    shapes: Mapping[str, Shape]

    def render(self, kind: Kind[R], record: R) -> Json:
        chosen = self.shapes[kind.name]
        return {
            "id": kind.id_of(record),
            "object": kind.name,
            **chosen.fields(self, record),
            **dict.fromkeys(chosen.nulls),
        }

    def nested_list(self, kind: Kind[R], records: Sequence[R], url: str) -> Json:
        """The first page of a list that stands inside another object."""
        return {
            "object": "list",
            "data": [self.render(kind, record) for record in records[:DEFAULT_LIMIT]],
            "has_more": len(records) > DEFAULT_LIMIT,
            "total_count": len(records),
            "url": url,
        }


def nulls(names: str) -> Json:
    """Fields of a nested object that Stripe sends and that nothing in a sandbox can set."""
    return dict.fromkeys(names.split())


def invoice_settings() -> Json:
    return {"issuer": {"type": "self"}, **nulls("account_tax_ids custom_fields description footer")}


def address(parts: Mapping[str, str] | None) -> Json | None:
    return None if parts is None else {name: parts.get(name) for name in _ADDRESS_PARTS}


def shipping(customer: Customer) -> Json | None:
    if (to := customer.shipping) is None:
        return None
    return {"address": address(to.address), "name": to.name, "phone": to.phone}
