"""Which model an organisation uses: its own if it has saved one, and otherwise the gateway's."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.billing import plans
from tillproof.core.documents import Mistake
from tillproof.inference.errors import not_set_up
from tillproof.inference.models import OwnModel
from tillproof.inference.schemas import ModelOut, NewModel, Source
from tillproof.infra.addresses import origin_of
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput
from tillproof.infra.model_client import BASE_URLS, Provider
from tillproof.infra.secrets import decrypt, encrypt
from tillproof.infra.settings import settings


@dataclass(frozen=True, kw_only=True)
class Route:
    provider: Provider
    model: str
    base_url: str
    key: str | None = field(repr=False)
    through_gateway: bool


def is_set_up(session: Session) -> bool:
    return describe(session).source is not Source.NONE


def describe(session: Session) -> ModelOut:
    if own := _own(session):
        return ModelOut(
            source=Source.OWN_KEY,
            provider=own.provider,
            model=own.model,
            base_url=own.base_url,
            has_key=own.sealed_key is not None,
            saved_at=own.saved_at,
        )
    if gateway := _gateway():
        return ModelOut(source=Source.GATEWAY, provider=gateway.provider, model=gateway.model)
    return ModelOut(source=Source.NONE)


def route_of(session: Session) -> Route:
    """Raises NoAnswer if no model is set up."""
    if own := _own(session):
        key = own.sealed_key and decrypt(own.sealed_key, organisation_id=own.organisation_id)
        return Route(
            provider=own.provider,
            model=own.model,
            base_url=own.base_url,
            key=key.decode() if key else None,
            through_gateway=False,
        )
    if gateway := _gateway():
        return gateway
    raise not_set_up()


def save(session: Session, new: NewModel) -> ModelOut:
    base_url = new.base_url or BASE_URLS.get(new.provider)
    if base_url is None:
        raise InvalidInput(
            Mistake("base_url", "Give the server's address, such as https://example.com/v1")
        )
    # Two first saves take turns.
    plans.lock_limits(session)
    own = _own(session) or OwnModel(organisation_id=tenant_of(session))
    if new.key:
        own.sealed_key = encrypt(new.key.encode(), organisation_id=own.organisation_id)
    elif own.sealed_key and origin_of(own.base_url) != origin_of(base_url):
        # Otherwise anyone who may change the address could have the key sent to them.
        message = "A saved key goes to no other server. Give a key, or remove the saved one first"
        raise InvalidInput(Mistake("key", message))
    elif not own.sealed_key and new.provider is not Provider.COMPATIBLE:
        raise InvalidInput(Mistake("key", "Give your API key for this provider"))
    own.provider, own.model, own.base_url = new.provider, new.model, base_url
    own.saved_at = datetime.now(UTC)
    session.add(own)
    session.flush()
    key = "new" if new.key else None
    audit.record(session, "model.saved", new.model, provider=new.provider, key=key)
    return describe(session)


def remove(session: Session) -> None:
    """Forget the organisation's own model and its key, if it has one."""
    if own := _own(session):
        audit.record(session, "model.removed", own.model)
        session.delete(own)


def _own(session: Session) -> OwnModel | None:
    return session.get(OwnModel, tenant_of(session))


def _gateway() -> Route | None:
    given = settings()
    if not (given.gateway_url and given.gateway_model):
        return None
    return Route(
        provider=given.gateway_provider,
        model=given.gateway_model,
        base_url=given.gateway_url,
        key=given.gateway_key.get_secret_value() if given.gateway_key else None,
        through_gateway=True,
    )
