"""What is wrong with a file or a form, and where."""

from collections.abc import Sequence
from dataclasses import dataclass

Path = tuple[str | int, ...]

MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Mistake:
    field: str
    message: str
    line: int | None = None

    def __str__(self) -> str:
        where = [f"line {self.line}"] if self.line else []
        return ": ".join([*where, *filter(None, [self.field]), self.message])


TOO_LARGE = Mistake("", f"The file is over {MAX_BYTES:,} bytes; split it")


class InvalidDocument(ValueError):
    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__("; ".join(map(str, mistakes)))
        self.mistakes = mistakes


def dotted(path: Sequence[str | int]) -> str:
    return ".".join(map(str, path))
