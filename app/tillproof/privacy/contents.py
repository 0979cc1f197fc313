"""What an export holds. It follows the tables, so that a new feature's data is in it unasked."""

import json
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from sqlalchemy import (
    Column,
    ColumnElement,
    DateTime,
    LargeBinary,
    Table,
    Text,
    TypeDecorator,
    literal,
    select,
    tuple_,
    type_coerce,
)

from tillproof.accounts.models import Organisation, User
from tillproof.infra.database import tenant_session
from tillproof.infra.tables import Base, Document, TenantRow

ROWS_AT_A_TIME = 200
_SECRET_WORDS = {"hash", "password", "sealed", "secret", "token"}
_LIVE_STATE = {
    "sandboxes.busy_until",
    "sandboxes.holds_state",
    "sandboxes.late_write_pending",
    "sandboxes.version",
}


def tables() -> list[Table]:
    """The organisation's own, and every tenant table."""
    models = [mapper.class_ for mapper in Base.registry.mappers]
    names = {it.__tablename__ for it in models if issubclass(it, TenantRow | Organisation)}
    return [Base.metadata.tables[name] for name in sorted(names)]


def is_withheld(column: Column[Any]) -> bool:
    """Bytes are always a hash, something encrypted or a live sandbox. The name is a second net."""
    stored = column.type.impl_instance if isinstance(column.type, TypeDecorator) else column.type
    named_as_secret = not _SECRET_WORDS.isdisjoint(column.name.split("_"))
    return (
        isinstance(stored, LargeBinary)
        or (named_as_secret and not isinstance(stored, DateTime))
        or column.name.startswith("lease_")
        or f"{column.table.name}.{column.name}" in _LIVE_STATE
    )


def batches(organisation_id: UUID, table: Table) -> Iterator[list[dict[str, Any]]]:
    """The organisation's rows. Each batch's transaction has ended before the batch is yielded."""
    fields, key = dict(_fields(table)), list(table.primary_key)
    documents = [it.name for it in table.c if it.name in fields and isinstance(it.type, Document)]
    owner = table.c.id if table is Organisation.__table__ else table.c.organisation_id
    query = select(*fields.values(), *(column.label(None) for column in key))
    rest = query = query.where(owner == organisation_id).order_by(*key).limit(ROWS_AT_A_TIME)
    while True:
        with tenant_session(organisation_id) as session:
            rows = session.execute(rest).all()
        records = [dict(zip(fields, row, strict=False)) for row in rows]
        yield [it | {name: json.loads(it[name] or "null") for name in documents} for it in records]
        if len(rows) < ROWS_AT_A_TIME:
            return
        last = zip(rows[-1][len(fields) :], key, strict=True)
        rest = query.where(tuple_(*key) > tuple_(*(literal(it, of.type) for it, of in last)))


def _fields(table: Table) -> Iterator[tuple[str, ColumnElement[Any]]]:
    for column in table.c:
        if is_withheld(column):
            continue
        # A document is read as it was stored, without being checked against its type again.
        yield (
            column.name,
            type_coerce(column, Text) if isinstance(column.type, Document) else column,
        )
        if any(key.column is User.__table__.c.id for key in column.foreign_keys):
            email = select(User.email).where(User.id == column).scalar_subquery()
            yield f"{column.name.removesuffix('_id')}_email", email
