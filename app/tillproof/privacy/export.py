"""An organisation's data as a zip, made while it is sent."""

import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pydantic_core import to_jsonable_python
from sqlalchemy.orm import Session

from tillproof.accounts import audit, organisations
from tillproof.infra import rate_limits
from tillproof.infra.database import tenant_of, tenant_session
from tillproof.infra.headers import download_headers
from tillproof.privacy import contents

MEDIA_TYPE = "application/zip"
# JSON allows these raw, but some readers take them for the end of a line.
_LINE_ENDS = ("\x85", "\u2028", "\u2029")
_README = """\
Tillproof export

Organisation: {name}
Id:           {id}
Begun:        {begun_at:%Y-%m-%d %H:%M} UTC

Each .jsonl file is JSON Lines in UTF-8: one record a line. Times are in UTC. A field that ends
in _minor is money in the currency's smallest unit, such as cents.

Records refer to each other by id:

  memberships     the members, with their emails and roles
  agents          each has rulebook_versions and runs, by agent_id
  runs            each has run_scenarios and attempts, by run_id
  attempts        one try of the scenario at `position`; `grade` holds its verdict and checks
  turns           an attempt's conversation, by attempt_id
  actions         the calls that the agent made in an attempt, by sandbox_id
  audit_entries   who changed what

Left out: passwords, API keys, invitation links, signing secrets, agents' credentials, every hash
of these, and the working state of sandboxes.

The files were read one after another, so a run that was under way may be here only in part.

Records in each file:

{counts}
"""


@dataclass(frozen=True)
class Export:
    organisation_id: UUID
    begun_at: datetime

    @property
    def headers(self) -> Mapping[str, str]:
        return download_headers(f"tillproof-export-{self.begun_at:%Y-%m-%d}.zip")

    def chunks(self) -> Iterator[bytes]:
        """The zip. Between chunks it holds one batch of rows, and no connection."""
        spool, counts = _Spool(), {}
        with ZipFile(spool, "w") as archive:
            for table in contents.tables():
                name = f"{table.name}.jsonl"
                counts[name] = 0
                with archive.open(self._entry(name), "w", force_zip64=True) as file:
                    for records in contents.batches(self.organisation_id, table):
                        file.writelines(map(_line, records))
                        counts[name] += len(records)
                        yield spool.take()
            archive.writestr(self._entry("README.txt"), self._readme(counts))
        yield spool.take()

    def _entry(self, name: str) -> ZipInfo:
        entry = ZipInfo(name, self.begun_at.timetuple()[:6])
        entry.compress_type = ZIP_DEFLATED
        return entry

    def _readme(self, counts: Mapping[str, int]) -> str:
        # Raises if the organisation was deleted meanwhile: a part must not pass for the whole.
        with tenant_session(self.organisation_id) as session:
            own = organisations.current(session)
        listed = "\n".join(f"  {name:<32}{count:>10,}" for name, count in counts.items())
        return _README.format(name=own.name, id=own.id, begun_at=self.begun_at, counts=listed)


def begin(session: Session) -> Export:
    """Record an export. Read its chunks after committing."""
    rate_limits.spend("exports", str(tenant_of(session)), "20/hour")
    audit.record(session, "organisation.exported", organisations.current(session).name)
    return Export(tenant_of(session), datetime.now(UTC))


class _Spool(io.RawIOBase):
    """A file that cannot seek, so that `zipfile` never goes back to what has been sent."""

    def __init__(self) -> None:
        self._unsent = bytearray()

    def write(self, data: Any) -> int:
        self._unsent += data
        return len(data)

    def take(self) -> bytes:
        chunk, self._unsent = bytes(self._unsent), bytearray()
        return chunk


def _line(record: Mapping[str, Any]) -> bytes:
    text = json.dumps(record, ensure_ascii=False, default=to_jsonable_python)
    for character in _LINE_ENDS:
        text = text.replace(character, f"\\u{ord(character):04x}")
    return f"{text}\n".encode(errors="backslashreplace")
