"""What differs between two versions of a scenario, by the lines of their YAML."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from tillproof.core.scenarios.files import to_yaml
from tillproof.core.scenarios.format import Scenario


@dataclass(frozen=True)
class Line:
    kind: Literal["same", "removed", "added"]
    text: str


def between(before: Scenario, after: Scenario) -> list[list[Line]]:
    """Each stretch of changes, with the lines around it."""
    old, new = (to_yaml([it]).splitlines() for it in (before, after))
    stretches = []
    for group in SequenceMatcher(a=old, b=new, autojunk=False).get_grouped_opcodes():
        lines: list[Line] = []
        for change, old_start, old_end, new_start, new_end in group:
            if change == "equal":
                lines += (Line("same", it) for it in old[old_start:old_end])
            else:
                lines += (Line("removed", it) for it in old[old_start:old_end])
                lines += (Line("added", it) for it in new[new_start:new_end])
        stretches.append(lines)
    return stretches
