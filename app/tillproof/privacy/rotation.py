"""Moving what is stored to a new encryption key. It follows the tables, as the export does."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from sqlalchemy import Column, MetaData, Row, delete, literal, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.errors import Misconfigured
from tillproof.infra.secrets import NO_ORGANISATION, decrypt, encrypt, resealed
from tillproof.privacy.models import KeyCheck
from tillproof.privacy.tenants import organisation_ids

ROWS_AT_A_TIME = 200


@dataclass
class Findings:
    """Counts of values, by `table.column`."""

    current: Counter[str] = field(default_factory=Counter)
    under_other_keys: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)


def require_known_key() -> None:
    """Raise Misconfigured unless one of our keys is this database's. The first to ask sets it."""
    mark = encrypt(b"tillproof", organisation_id=NO_ORGANISATION)
    with shared_session() as session:
        session.execute(insert(KeyCheck).values(id=1, sealed=mark).on_conflict_do_nothing())
        sealed = session.scalars(select(KeyCheck.sealed)).one()
    try:
        decrypt(sealed, organisation_id=NO_ORGANISATION)
    except Misconfigured:
        raise Misconfigured(
            "This database was sealed with another key than TILLPROOF_ENCRYPTION_KEY. Set that "
            "key, there or in TILLPROOF_OTHER_ENCRYPTION_KEYS. If it is gone for good, run "
            "`tillproof admin reseal --key-is-lost`."
        ) from None


def forget_known_key() -> None:
    with shared_session() as session:
        session.execute(delete(KeyCheck))


def sealed_columns(metadata: MetaData) -> list[Column[Any]]:
    """Parents first, since a run copies its agent's sealed headers."""
    return [
        it for table in metadata.sorted_tables for it in table.c if it.name.startswith("sealed")
    ]


def survey(metadata: MetaData, *, reseal: bool = False) -> Findings:
    """Count what each key holds, as it was found. With `reseal`, move it to the current key."""
    findings, tenants = Findings(), organisation_ids()
    for column in sealed_columns(metadata):
        name = f"{column.table.name}.{column.name}"
        for owner in tenants if "organisation_id" in column.table.c else [NO_ORGANISATION]:
            for row in _rows(column, owner):
                try:
                    fresh = _resealed(row[0], owner)
                except Misconfigured:
                    findings.unreadable[name] += 1
                    continue
                (findings.current if fresh == row[0] else findings.under_other_keys)[name] += 1
                if reseal and fresh != row[0]:
                    _replace(column, owner, row, fresh)
    return findings


def _resealed(value: bytes | list[bytes], owner: UUID) -> bytes | list[bytes]:
    if isinstance(value, list):
        return [resealed(it, organisation_id=owner) for it in value]
    return resealed(value, organisation_id=owner)


def _session(owner: UUID) -> AbstractContextManager[Session]:
    return shared_session() if owner == NO_ORGANISATION else tenant_session(owner)


def _rows(column: Column[Any], owner: UUID) -> Iterator[Row[Any]]:
    """The value, then the row's key. No transaction is open while a row is yielded."""
    key = list(column.table.primary_key)
    rest = query = select(column, *key).where(column.is_not(None)).order_by(*key)
    while True:
        with _session(owner) as session:
            rows = session.execute(rest.limit(ROWS_AT_A_TIME)).all()
        yield from rows
        if len(rows) < ROWS_AT_A_TIME:
            return
        rest = query.where(tuple_(*key) > tuple_(*map(literal, rows[-1][1:])))


def _replace(column: Column[Any], owner: UUID, row: Row[Any], fresh: bytes | list[bytes]) -> None:
    """Only if it is still as it was read, so that what someone has saved since then stands."""
    columns = zip((column, *column.table.primary_key), row, strict=True)
    unchanged = (it == value for it, value in columns)
    with _session(owner) as session:
        session.execute(update(column.table).where(*unchanged).values({column: fresh}))
