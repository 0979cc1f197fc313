from datetime import datetime

from sqlalchemy import PrimaryKeyConstraint
from sqlalchemy.orm import Mapped

from tillproof.infra.model_client import Provider
from tillproof.infra.tables import TenantRow


class OwnModel(TenantRow):
    """The model that an organisation reaches with its own key, in place of the gateway."""

    __tablename__ = "own_models"
    __table_args__ = (PrimaryKeyConstraint("organisation_id"),)

    provider: Mapped[Provider]
    model: Mapped[str]
    base_url: Mapped[str]
    # A server of one's own may need none.
    sealed_key: Mapped[bytes | None]
    saved_at: Mapped[datetime]
