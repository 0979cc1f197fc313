"""What stands in the form, right or wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Self

from tillproof.infra.forms import Form
from tillproof.scenarios.form.controls import PAYMENTS, PLANS, ROWS, SINGLES, SUBSCRIPTIONS, Control

Texts = dict[str, list[str]]
"""By the path of a control. Only a group of ticks has more than one."""

_FIRST_KEYS = {PAYMENTS.name: "order", SUBSCRIPTIONS.name: "plan", PLANS.name: "new_plan"}


@dataclass(frozen=True)
class Place:
    name: str
    label: str


@dataclass
class Sheet:
    singles: Texts = field(default_factory=dict)
    rows: dict[str, list[Texts]] = field(default_factory=lambda: {name: [] for name in ROWS})

    @classmethod
    def sent_in(cls, form: Form) -> Self:
        """Each row sends its kind's name once, so that an empty row is counted too."""
        rows = {
            name: [
                _texts(form, f"{name}.{number}.", rows.controls)
                for number in range(min(form.every("rows").count(name), rows.most))
            ]
            for name, rows in ROWS.items()
        }
        return cls(_texts(form, "", SINGLES), rows)

    def values(self) -> Texts:
        """As the browser would send it."""
        values = self.singles | {"rows": [name for name in ROWS for _ in self.rows[name]]}
        for name in ROWS:
            for prefix, row in self.numbered(name):
                values |= {f"{prefix}{path}": texts for path, texts in row.items()}
        return values

    def numbered(self, name: str) -> Iterator[tuple[str, Texts]]:
        """Each row, after the start of its controls' names."""
        return ((f"{name}.{number}.", row) for number, row in enumerate(self.rows[name]))

    def place_of(self, path: str) -> Place | None:
        """The control, or else the row, that shows a mistake at `path`."""
        places = [Place(it.path, it.label) for it in SINGLES]
        for name, rows in ROWS.items():
            for number, (prefix, _) in enumerate(self.numbered(name), start=1):
                title = rows.title(number)
                places += [Place(prefix + it.path, f"{title}, {it.label}") for it in rows.controls]
                places.append(Place(prefix.rstrip("."), title))
        return next((it for it in places if f"{path}.".startswith(f"{it.name}.")), None)

    def add_row(self, name: str) -> None:
        if name not in ROWS or len(self.rows[name]) >= ROWS[name].most:
            return
        selects = (it for it in ROWS[name].controls if it.options and "" not in it.options)
        row = {it.path: [next(iter(it.options))] for it in selects}
        if first := _FIRST_KEYS.get(name):
            keys = ([first if number == 1 else f"{first}_{number}"] for number in count(1))
            taken = [it.get("key") for it in self.rows[name]]
            row["key"] = next(key for key in keys if key not in taken)
        self.rows[name].append(row)

    def remove_row(self, prefix: str) -> None:
        for name in ROWS:
            self.rows[name] = [row for start, row in self.numbered(name) if start != prefix]


def _texts(form: Form, prefix: str, controls: tuple[Control, ...]) -> Texts:
    sent = {it.path: list(filter(it.takes, form.every(prefix + it.path))) for it in controls}
    return {path: texts for path, texts in sent.items() if texts}
