"""What every table is built from."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, TypeVar
from uuid import UUID, uuid4

from pydantic import TypeAdapter
from sqlalchemy import (
    ColumnElement,
    DateTime,
    Dialect,
    Enum,
    ForeignKey,
    ForeignKeyConstraint,
    MetaData,
    SelectBase,
    SQLColumnExpression,
    Text,
    TypeDecorator,
    any_,
    func,
    select,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from tillproof.infra.database import tenant_of
from tillproof.infra.errors import NotFound

Id = Annotated[UUID, mapped_column(primary_key=True, default=uuid4)]
CreatedAt = Annotated[datetime, mapped_column(server_default=func.clock_timestamp())]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(referred_table_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        }
    )
    type_annotation_map = {
        str: Text,
        datetime: DateTime(timezone=True),
        StrEnum: Enum(
            StrEnum,
            native_enum=False,
            length=40,
            values_callable=lambda members: [member.value for member in members],
        ),
    }


class TenantRow(Base):
    """A row that belongs to one organisation. Its table must have forced row-level security."""

    __abstract__ = True

    organisation_id: Mapped[UUID] = mapped_column(
        ForeignKey("organisations.id", ondelete="CASCADE"), sort_order=-1
    )


class Entity(TenantRow):
    """A tenant's row that users refer to by id."""

    __abstract__ = True

    id: Mapped[Id] = mapped_column(sort_order=-2)
    created_at: Mapped[CreatedAt]


Row = TypeVar("Row", bound=Entity)


def belongs_to(table: str, column: str) -> ForeignKeyConstraint:
    """A foreign key that includes the organisation, since plain ones ignore row-level security."""
    return ForeignKeyConstraint(
        ["organisation_id", column], [f"{table}.organisation_id", f"{table}.id"], ondelete="CASCADE"
    )


def get_or_404(session: Session, model: type[Row], row_id: UUID, *, lock: bool = False) -> Row:
    query = select(model).filter_by(organisation_id=tenant_of(session), id=row_id)
    if lock:
        query = query.with_for_update(key_share=True).execution_options(populate_existing=True)
    if row := session.scalar(query):
        return row
    raise NotFound(model.__name__.lower())


def among(column: SQLColumnExpression[Any], chosen: SelectBase) -> ColumnElement[bool]:
    """`column IN (chosen)`, for an update or a delete. The subquery runs exactly once.

    Under IN, Postgres may run it again for every row, and so lock or delete past its limit.
    """
    return column == any_(func.array(chosen.scalar_subquery()))


class Document(TypeDecorator[Any]):
    """A typed value kept as JSON text.

    Not `jsonb`, which refuses the NUL characters that an agent may send, and is never queried.
    """

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape
        self._adapter: TypeAdapter[Any] = TypeAdapter(shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self._adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_json(value)
