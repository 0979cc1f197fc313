"""Lists, newest first, paged by the id of the last row seen."""

from collections.abc import Sequence
from typing import Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import Select, select, tuple_
from sqlalchemy.orm import Session

from tillproof.core.documents import Mistake
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput
from tillproof.infra.tables import Row

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    data: list[Item]
    next_cursor: str | None = None


class Paging(BaseModel):
    limit: int = Field(default=50, ge=1, le=200)
    cursor: UUID | None = Field(default=None, description="The last page's `next_cursor`.")


def newest_first(
    session: Session, model: type[Row], query: Select[Row], paging: Paging
) -> tuple[Sequence[Row], str | None]:
    """One page of `query` within the session's organisation, and the next page's cursor."""
    own = model.organisation_id == tenant_of(session)
    if paging.cursor:
        seen_at = session.scalar(select(model.created_at).where(own, model.id == paging.cursor))
        if seen_at is None:
            raise InvalidInput(Mistake("cursor", "Use the next_cursor of the previous page"))
        query = query.where(tuple_(model.created_at, model.id) < (seen_at, paging.cursor))
    ordered = query.where(own).order_by(model.created_at.desc(), model.id.desc())
    rows = session.scalars(ordered.limit(paging.limit + 1)).all()
    page = rows[: paging.limit]
    return page, str(page[-1].id) if len(rows) > len(page) else None
