"""`tillproof export`."""

import sys
from pathlib import Path

from tillproof.cli.client.exits import UsageError
from tillproof.cli.client.server import Server
from tillproof.cli.client.text import tell

_BY_SUFFIX = {
    ".json": "json",
    ".csv": "csv",
    ".xml": "junit",
    ".md": "markdown",
    ".html": "html",
    ".pdf": "pdf",
}


def download(server: Server, run_id: str, *, kind: str | None, output: Path | None) -> None:
    kind = kind or _BY_SUFFIX.get(output.suffix.lower() if output else "", "json")
    if kind == "pdf" and not output and sys.stdout.isatty():
        raise UsageError("A PDF cannot be shown in a terminal. Name a file with --output.")
    content = server.request("GET", f"/runs/{run_id}/export", params={"format": kind}).content
    if not output:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
        return
    save(output, content)
    tell(f"Wrote {output}")


def save(path: Path | str, content: bytes) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
    except OSError as error:
        raise UsageError(f"Could not write {path}: {error.strerror}") from None
