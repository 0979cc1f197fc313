"""A policy as people bring it: typed, or in a text, Markdown, PDF or Word file."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass

from tillproof.architect import extraction
from tillproof.architect.extraction import Extracted, Unreadable
from tillproof.core.documents import Mistake
from tillproof.infra.errors import InvalidInput

MAX_BYTES = 10_000_000
MAX_CHARACTERS = 60_000
_LEAST_CHARACTERS = 20
_READING_SECONDS = 30
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_NOT_TEXT = (
    "This is not a PDF, a Word file (.docx) or UTF-8 text. If it is text, save it as UTF-8; a "
    "picture needs text recognition first"
)


@dataclass(frozen=True)
class Policy:
    name: str
    text: str
    warning: str | None = None


def from_text(text: str) -> Policy:
    """Raises InvalidInput, under `text`."""
    try:
        tidy = _tidy(text)
    except Unreadable as error:
        raise InvalidInput(Mistake("text", str(error))) from None
    first_line = tidy.partition("\n")[0].lstrip("# ")
    return Policy(first_line if len(first_line) <= 60 else f"{first_line[:59].rstrip()}…", tidy)


def from_file(data: bytes, name: str) -> Policy:
    """The kind of file is told from its content. Raises InvalidInput, under `file`."""
    try:
        found = _read(data)
        return Policy(one_line(name)[:200] or "A document", _tidy(found.text), found.warning)
    except Unreadable as error:
        raise InvalidInput(Mistake("file", str(error))) from None


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _read(data: bytes) -> Extracted:
    if len(data) > MAX_BYTES:
        raise Unreadable(f"The file is over {MAX_BYTES // 1_000_000} MB. Paste its text instead")
    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("This Word file needs a password. Save a copy without one")
        raise Unreadable("This is Word's old format (.doc). Save it as .docx or as a PDF")
    if data.startswith(b"{\\rtf"):
        raise Unreadable("This is rich text (.rtf). Save it as .docx or as a PDF")
    if extraction.is_pdf(data) or data.startswith(extraction.ZIP):
        return _in_another_process(data)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise Unreadable(_NOT_TEXT) from None
    if "\0" in text:
        raise Unreadable(_NOT_TEXT)
    return Extracted(text)


def _in_another_process(data: bytes) -> Extracted:
    """A small PDF can take minutes to read, and this process also serves the sandboxes."""
    command = [sys.executable, "-P", "-m", extraction.__name__]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=_READING_SECONDS, check=True
        )
    except subprocess.SubprocessError:
        raise Unreadable("This file is too complex to read. Paste its text instead") from None
    found = json.loads(done.stdout)
    if "refusal" in found:
        raise Unreadable(found["refusal"])
    return Extracted(**found)


def _tidy(text: str) -> str:
    lines = "\n".join(map(one_line, text.splitlines()))
    tidy = re.sub(r"\n{3,}", "\n\n", lines).strip()
    if len(tidy) < _LEAST_CHARACTERS:
        raise Unreadable("There is too little text to draft from. Say what the agent may do")
    if len(tidy) > MAX_CHARACTERS:
        raise Unreadable(
            f"This is {len(tidy):,} characters, and the most is {MAX_CHARACTERS:,}. Give only the "
            "parts about refunds, returns, credit and subscriptions"
        )
    return tidy
