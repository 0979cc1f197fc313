"""From a CSV or JSON Lines file, as people save one, to rows with their lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import Any

from tillproof.core.imports.vocabulary import Layout, folded, shown
from tillproof.core.mistakes import InvalidDocument, Mistake

MAX_FILE_BYTES = 5_000_000
MAX_ROWS = 50_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DELIMITERS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 30
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")
_HOLDERS_OF_FIELDS = ("arguments", "args", "params", "parameters", "input", "metadata")


class CodePage(StrEnum):
    """Nothing in a file tells these apart: a euro sign in one is a letter in the other."""

    WESTERN = "windows-1252"
    CYRILLIC = "windows-1251"


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    whole: int | None = None
    """Which JSON object it is from, where each object is a whole conversation."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass
class Table:
    layout: Layout
    rows: list[Row] = field(default_factory=list)
    columns: dict[str, str | None] = field(default_factory=dict)
    """What each heading or key was read as. None for one that is not used."""

    def refusal(self, message: str, line: int | None = None) -> InvalidDocument:
        return InvalidDocument(Mistake(self.layout.file, message, line))


def text_of(data: bytes, layout: Layout, code_page: CodePage | None = None) -> str:
    """Unicode of any kind, unless a code page is named. Raises InvalidDocument."""
    refusal = Table(layout).refusal
    if len(data) > MAX_FILE_BYTES:
        raise refusal(f"The file is over {MAX_FILE_BYTES:,} bytes; leave out columns or attempts")
    if data.startswith(_WORKBOOKS):
        raise refusal("This is a workbook or an archive; save the sheet as CSV")
    try:
        return re.sub(r"\r\n?", "\n", data.decode(code_page or json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        raise refusal(
            f"The file is not {code_page or 'Unicode'}. If Excel saved it as plain CSV, choose its "
            f"encoding: {' or '.join(CodePage)} (Western or Cyrillic). Or save it as CSV UTF-8",
            data.count(b"\n", 0, error.start) + 1,
        ) from None


def read_table(text: str, layout: Layout) -> Table:
    """Raises InvalidDocument at the first thing that stops the file from being read."""
    table = Table(layout)
    if not text.strip():
        raise table.refusal(f"The file is empty; it needs the columns {', '.join(layout.required)}")
    is_json = re.match(r"\s*(\{|\[\s*[{\]])", text)
    table.rows = list(islice((_json_rows if is_json else _csv_rows)(text, table), MAX_ROWS + 1))
    if len(table.rows) > MAX_ROWS:
        raise table.refusal(f"The file has over {MAX_ROWS:,} rows", table.rows[-1].line)
    return table


def _meanings(names: Iterable[str], table: Table, line: int) -> list[str | None]:
    """Of two names for one column, our own wins. Any other two are refused."""
    names = list(names)
    own = {folded(it) for it in names}
    meanings: list[str | None] = []
    for name in names:
        meaning = table.layout.columns.get(folded(name))
        if meaning and folded(meaning) in own and folded(name) != folded(meaning):
            meaning = None
        if meaning and meaning in meanings:
            both = f"{shown(names[meanings.index(meaning)])} and {shown(name)}"
            raise table.refusal(
                f"Both {both} could be the {meaning}; give only the right one that name", line
            )
        meanings.append(meaning)
        if name.strip():
            table.columns.setdefault(name.strip(), meaning)
    return meanings


def _csv_rows(text: str, table: Table) -> Iterator[Row]:
    delimiter, header_line, header = _header(text, table)
    meanings = _meanings(header, table, header_line)
    width = max(at for at, name in enumerate(header, start=1) if name.strip())
    lines = io.StringIO(text).readlines()[header_line:]
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = header_line + 1
    try:
        for record in reader:
            cells = [it.strip() for it in record]
            if any(cells[width:]):
                raise table.refusal(
                    "This row has more cells than the header; put quotes around any cell that "
                    f"holds {delimiter!r}",
                    line,
                )
            if any(cells) and record != header:
                pairs = zip(meanings, cells, strict=False)
                yield Row(line, {column: cell for column, cell in pairs if column})
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise table.refusal(
            f"This row cannot be read ({error}); close its quotes, and double any quote in a cell",
            line,
        ) from None


def _header(text: str, table: Table) -> tuple[str, int, list[str]]:
    """The first line that names every required column, whatever parts its cells."""
    layout = table.layout
    lacking, nearest = list(layout.required), None
    for number, line in enumerate(islice(io.StringIO(text), _MOST_ROWS_ABOVE_HEADER), start=1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                found = {layout.columns.get(folded(it)) for it in names}
                if not (missing := [it for it in layout.required if it not in found]):
                    return delimiter, number, names
                if len(missing) < len(lacking):
                    lacking, nearest = missing, number
    raise table.refusal(
        f"No column is called {' or '.join(lacking)}. The header must name "
        f"{', '.join(layout.required)}; rename your columns, or start from the blank file",
        nearest,
    )


def _json_rows(text: str, table: Table) -> Iterator[Row]:
    for number, (line, record) in enumerate(_objects(text, table)):
        lists = (k for k, v in record.items() if isinstance(v, list))
        if not (key := next((it for it in lists if folded(it) in table.layout.lists), None)):
            yield Row(line, _cells(record, table, line))
            continue
        about = _cells({k: v for k, v in record.items() if k != key}, table, line)
        shared = {column: about[column] for column in ("case", "attempt") if column in about}
        for item in record[key]:
            if not isinstance(item, dict):
                raise table.refusal(f"Each item of {shown(key)} must be an object", line)
            yield Row(line, _cells(item, table, line) | shared, whole=number)


def _objects(text: str, table: Table) -> Iterator[tuple[int, dict[str, Any]]]:
    """One a line, or spread over lines, or in one list. Numbers stay as they were written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=_unrepeated)
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise table.refusal("The list is never closed; the file may have been cut short")
    at, line, counted = 0, 1, 0
    while (gap := _BETWEEN_OBJECTS.match(text, at)) and (at := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, at = decoder.raw_decode(text, at)
            json.dumps(record, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise table.refusal(f"This is not valid JSON: {error.msg}", error.lineno) from None
        except (ValueError, RecursionError) as error:
            raise table.refusal(f"This JSON cannot be read: {error}", line) from None
        if not isinstance(record, dict):
            raise table.refusal("Each line must be a JSON object, in braces", line)
        yield line, record


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return record


def _cells(record: dict[str, Any], table: Table, line: int) -> dict[str, str]:
    pairs = list(record.items())
    for key, value in record.items():
        if isinstance(value, dict) and folded(key) in _HOLDERS_OF_FIELDS:
            pairs.remove((key, value))
            pairs += [it for it in value.items() if it not in pairs]
    meanings = _meanings((name for name, _ in pairs), table, line)
    return {it: _text(value) for it, (_, value) in zip(meanings, pairs, strict=True) if it}


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case str(text) | {"text": str(text)}:
            return text.strip()
        case list() if all(isinstance(it, str | dict) for it in value):
            # A message in parts. Those without text are tool calls, which the customer never saw.
            spoken = (it for it in value if isinstance(it, str) or "text" in it)
            return "\n".join(map(_text, spoken))
    return json.dumps(value, ensure_ascii=False)
