"""What stands in the form, right or wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Self

from tillproof.infra.forms import Form
from tillproof.scenarios.form.controls import PAYMENTS, ROWS, SINGLES, SUBSCRIPTIONS, Control

Texts = dict[str, list[str]]
"""By the path of a control. Only a group of ticks has more than one."""

_FIRST_KEYS = {PAYMENTS.name: "order", SUBSCRIPTIONS.name: "plan"}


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

    def has_place_for(self, path: str) -> bool:
        """Whether a mistake at `path` is shown beside a control or in a row."""
        starts = [f"{it.path}." for it in SINGLES]
        starts += [prefix for name in ROWS for prefix, _ in self.numbered(name)]
        return f"{path}.".startswith(tuple(starts))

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
    sent = {it.path: list(filter(str.strip, form.every(prefix + it.path))) for it in controls}
    return {path: texts for path, texts in sent.items() if texts}
