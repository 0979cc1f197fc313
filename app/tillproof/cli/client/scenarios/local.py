"""Finding scenario files, and saying what is wrong with them as a compiler does."""

from collections.abc import Iterable
from pathlib import Path

from tillproof.cli.client.exits import UsageError
from tillproof.cli.client.text import say
from tillproof.core.mistakes import MAX_BYTES, Mistake

_SUFFIXES = (".yaml", ".yml", ".json")


def named_files(paths: Iterable[Path], *, but: Path | None = None) -> list[Path]:
    """The files, and those in the folders, each once. Finding nothing is an error."""
    found: dict[Path, Path] = {}
    for path in paths:
        files = files_in(path) if path.is_dir() else [path]
        if not (files := [it for it in files if not (but and it.resolve() == but.resolve())]):
            raise UsageError(f"{path} holds no scenario file ({', '.join(_SUFFIXES)}).")
        found.update((file.resolve(), file) for file in files)
    return list(found.values())


def files_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read(path: Path) -> bytes:
    """The file, or just enough of it to be refused for its size."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Could not read {path}: {error.strerror}") from None


def described(path: Path, mistake: Mistake) -> str:
    place = f"{path}:{mistake.line}" if mistake.line else str(path)
    return ": ".join(filter(None, [place, mistake.field, mistake.message]))


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}" if count == 1 else f"{count} {thing}s"


class Review:
    """Prints the mistakes of several files as they are found, and counts them."""

    def __init__(self) -> None:
        self.mistakes = 0
        self.homes: dict[str, Path] = {}
        """The file that holds each slug."""

    def report(self, path: Path, mistakes: Iterable[Mistake]) -> None:
        for mistake in mistakes:
            self.mistakes += 1
            say(described(path, mistake))

    def claim(self, path: Path, slug: str, *, line: int | None = None) -> None:
        if slug in self.homes:
            message = f"Another scenario, in {self.homes[slug]}, is called {slug} too"
            self.report(path, [Mistake("slug", message, line)])
        self.homes.setdefault(slug, path)
