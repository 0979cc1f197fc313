"""What one dated change to Stripe's API is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tillproof.core.twin.account import Account
from tillproof.core.twin.errors import Refusal, unknown_param
from tillproof.core.twin.forms import Raw, RawParams
from tillproof.core.twin.kinds import Kind
from tillproof.core.twin.rendering.view import Json, Shape, View


@dataclass(kw_only=True)
class Translation:
    """A call on its way to the current version. An invalid one too, for what it meant to do."""

    account: Account
    method: str
    path: str
    params: RawParams
    problem: Refusal | None
    old_names: dict[str, str] = field(default_factory=dict)
    """By a parameter's new name, so that an error can speak of what was sent."""
    withheld: tuple[str, ...] = ()
    """Fields that the old route does not answer with."""

    def refuse(self, refusal: Refusal) -> None:
        self.problem = self.problem or refusal

    def refuse_unknown(self, names: str) -> None:
        """`phases.coupon` stands for the `coupon` of any phase."""
        for name in names.split():
            outer, _, inner = name.partition(".")
            if name in self.params and not inner:
                self.refuse(unknown_param(name))
            for index, item in objects_in(self.params.get(outer)):
                if inner and inner in item:
                    self.refuse(unknown_param(f"{outer}[{index}][{inner}]"))

    def in_old_words(self, refusal: Refusal) -> Refusal:
        while refusal.param and (old := self.old_names.pop(refusal.param, None)):
            refusal.message, refusal.param = refusal.message.replace(refusal.param, old), old
        return refusal


def objects_in(value: Raw | None) -> list[tuple[int, RawParams]]:
    """The objects in a list parameter, each with its index."""
    items = value if isinstance(value, list) else []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


@dataclass(frozen=True, kw_only=True)
class Before:
    """How a kind of object differed before a change."""

    had: Callable[[View, Any, Json], Json] = lambda view, record, newer: {}
    """The fields that it had, from its record and its newer shape."""
    nulls: str = ""
    links: Mapping[str, Kind[Any]] = field(default_factory=dict)
    """What `expand` could follow."""
    lacked: str = ""

    def reshape(self, newer: Shape) -> Shape:
        lacked = self.lacked.split()

        def fields(view: View, record: Any) -> Json:
            shown = newer.fields(view, record)
            shown |= self.had(view, record, shown)
            return {name: value for name, value in shown.items() if name not in lacked}

        return Shape(
            fields,
            nulls=(*(name for name in newer.nulls if name not in lacked), *self.nulls.split()),
            old_links={**newer.old_links, **self.links},
            later_fields=(*newer.later_fields, *lacked),
        )


@dataclass(frozen=True, kw_only=True)
class Change:
    version: str
    """The first version that has it."""
    shapes: Mapping[str, Before]
    upgrades: Mapping[str, Callable[[Translation], None]] = field(default_factory=dict)
    """By route, what rewrites an earlier call into this version's form."""
    dropped: Mapping[str, str] = field(default_factory=dict)
    """By route, the parameters that are unknown from this version on."""
