"""The text of a PDF or Word file. Run as a program, it reads one from standard input."""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

MAX_PAGES = 200
MAX_UNPACKED_BYTES = 50_000_000
PDF, ZIP = b"%PDF-", b"PK\x03\x04"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# Text that tracked changes have moved away, and the second copy of a text box.
_UNSEEN = ("}moveFrom", "}del", "}Fallback")


class Unreadable(ValueError):
    """Its text names the cause, and what to do."""


@dataclass(frozen=True)
class Extracted:
    text: str
    warning: str | None = None


def is_pdf(data: bytes) -> bool:
    return data.lstrip().startswith(PDF)


def extract(data: bytes) -> Extracted:
    kind, read = ("PDF", _pdf) if is_pdf(data) else ("Word file", _word)
    try:
        return read(data)
    except Unreadable:
        raise
    except Exception:  # noqa: BLE001 - on a damaged file, either library may raise anything
        raise Unreadable(f"This {kind} is damaged. Save it again, or paste its text") from None


def _pdf(data: bytes) -> Extracted:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("This PDF needs a password. Save a copy without one, or paste its text")
    if len(reader.pages) > MAX_PAGES:
        raise Unreadable(f"This PDF has over {MAX_PAGES} pages. Give only those about money")
    texts = [page.extract_text() for page in reader.pages]
    blank = [str(number) for number, text in enumerate(texts, 1) if not text.strip()]
    if len(blank) == len(texts):
        raise Unreadable(
            "This PDF holds no text, so it is probably a scan. Run it through text recognition, "
            "or paste its text"
        )
    unread = f"These pages hold no text, and were not read if they are scans: {', '.join(blank)}."
    return Extracted("\n\n".join(texts), unread if blank else None)


def _word(data: bytes) -> Extracted:
    from docx import Document

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    if not any(part.filename.startswith("word/") for part in parts):
        raise Unreadable("This is not a Word file (.docx). Save it as one, or as a PDF")
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        most = MAX_UNPACKED_BYTES // 1_000_000
        raise Unreadable(f"This Word file unpacks to over {most} MB. Paste its text instead")
    # Its `paragraphs` would leave out tables, content controls and tracked insertions.
    body = Document(io.BytesIO(data)).element.body
    has_notes = body.xpath(".//w:footnoteReference | .//w:endnoteReference")
    unread = "The document's footnotes and endnotes were not read."
    return Extracted("".join(_pieces(body)), unread if has_notes else None)


def _pieces(element: Any) -> Iterator[str]:
    for child in element:
        tag = str(child.tag)
        if tag == f"{_W}t":
            yield child.text or ""
        elif tag == f"{_W}tr":
            cells = ("".join(_pieces(cell)) for cell in child)
            yield " | ".join(" ".join(cell.split()) for cell in cells if cell.strip()) + "\n"
        elif not tag.endswith((*_UNSEEN, "}pPr")):
            yield _MARKS.get(tag, "")
            yield from _pieces(child)
            yield "\n" * (tag == f"{_W}p")


if __name__ == "__main__":
    try:
        json.dump(asdict(extract(sys.stdin.buffer.read())), sys.stdout)
    except Unreadable as error:
        json.dump({"refusal": str(error)}, sys.stdout)
