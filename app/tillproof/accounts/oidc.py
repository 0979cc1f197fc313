"""OpenID Connect's code flow, with the one provider that the operator has set.

The provider's settings and keys are fetched for each sign-in, so a rotation needs no restart.
"""

import hmac
import logging
import ssl
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated, Any, Self

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from tillproof.accounts.identities import Vouched
from tillproof.infra.errors import Misconfigured, ServiceError
from tillproof.infra.fields import Email
from tillproof.infra.secrets import NO_ORGANISATION, decrypt, digest, encrypt, new_token
from tillproof.infra.settings import settings

CALLBACK_PATH = "/sign-in/oidc/callback"
TRIP_LIFETIME = timedelta(minutes=15)
_TIMEOUT_SECONDS = 10
_CLOCK_SKEW_SECONDS = 120
# Never `none`, and never HMAC, whose key could be one that the provider has published.
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_Url = Annotated[str, Field(pattern=r"^https?://[!-~]+$")]
_SUBJECT: TypeAdapter[str] = TypeAdapter(Annotated[str, Field(pattern=r"^[^\x00]{1,255}$")])
_EMAIL: TypeAdapter[str] = TypeAdapter(Email)

log = logging.getLogger(__name__)


class ProviderFailed(ServiceError):
    code, status = "provider_failed", 502


class ProviderRefused(ServiceError):
    code, status = "provider_refused", 401

    def __init__(self) -> None:
        super().__init__(
            f"Signing in with {settings().oidc_name} was cancelled or refused there. "
            "Try again, or use a password."
        )


class StaleTrip(ServiceError):
    code, status = "stale_sign_in", 401


class Trip(BaseModel):
    """One visit to the provider. The browser carries it, sealed, so no other can finish it."""

    to: str
    state: str = Field(default_factory=new_token)
    nonce: str = Field(default_factory=new_token)
    verifier: str = Field(default_factory=new_token)
    began_at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    def sealed(self) -> str:
        plain = self.model_dump_json().encode()
        return urlsafe_b64encode(encrypt(plain, organisation_id=NO_ORGANISATION)).decode()

    @classmethod
    def resumed(cls, sealed: str, *, state: str) -> Self:
        with suppress(ValueError, Misconfigured):
            plain = decrypt(urlsafe_b64decode(sealed), organisation_id=NO_ORGANISATION)
            trip = cls.model_validate_json(plain)
            fresh = datetime.now(UTC) - trip.began_at < TRIP_LIFETIME
            if fresh and hmac.compare_digest(digest(trip.state), digest(state)):
                return trip
        raise StaleTrip("That sign-in took too long, or began in another browser. Try again.")


class _Provider(BaseModel):
    issuer: str
    authorization_endpoint: _Url
    token_endpoint: _Url
    jwks_uri: _Url
    userinfo_endpoint: _Url | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


def is_offered() -> bool:
    return settings().oidc_issuer is not None


def start(trip: Trip) -> str:
    """Where to send the browser."""
    with _calling() as client:
        url, _ = client.create_authorization_url(
            _discover(client).authorization_endpoint,
            state=trip.state,
            nonce=trip.nonce,
            code_verifier=trip.verifier,
        )
        return url


def finish(trip: Trip, *, code: str) -> Vouched:
    """Trade the code that the browser came back with for who the person is."""
    with _calling() as client:
        provider = _discover(client)
        if "client_secret_basic" not in provider.token_endpoint_auth_methods_supported:
            client.token_endpoint_auth_method = "client_secret_post"  # noqa: S105 (a method's name)
        token = client.fetch_token(
            provider.token_endpoint,
            grant_type="authorization_code",
            code=code,
            code_verifier=trip.verifier,
        )
        claims = _validated(client, provider, token, nonce=trip.nonce)
        subject = _SUBJECT.validate_python(claims["sub"])
        # Some providers keep the address out of the ID token.
        if "email_verified" not in claims and provider.userinfo_endpoint:
            claims = client.get(provider.userinfo_endpoint).raise_for_status().json()
            if claims["sub"] != subject:
                raise ValueError("the user info is about someone else")
        return Vouched(issuer=provider.issuer, subject=subject, verified_email=_verified(claims))


def _discover(client: OAuth2Client) -> _Provider:
    issuer = str(settings().oidc_issuer).removesuffix("/")
    found = _Provider.model_validate(_fetch(client, f"{issuer}/.well-known/openid-configuration"))
    if found.issuer.removesuffix("/") != issuer:
        raise ValueError(f"the provider's issuer is {found.issuer}, not TILLPROOF_OIDC_ISSUER")
    return found


def _validated(
    client: OAuth2Client, provider: _Provider, token: Mapping[str, Any], *, nonce: str
) -> Mapping[str, Any]:
    keys = KeySet.import_key_set(_fetch(client, provider.jwks_uri))
    registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
    signed = jwt.decode(token["id_token"], keys, registry=registry)
    claims = CodeIDToken(
        signed.claims,
        signed.header,
        {"iss": {"essential": True, "value": provider.issuer}},
        {"nonce": nonce, "client_id": client.client_id, "access_token": token["access_token"]},
    )
    claims.validate(leeway=_CLOCK_SKEW_SECONDS)
    return claims


def _verified(claims: Mapping[str, Any]) -> str | None:
    email = claims.get("email")
    # Outside ASCII, two mailboxes can come out as one spelling of ours: the Kelvin sign and "k".
    if claims.get("email_verified") in (True, "true") and str(email).isascii():
        with suppress(ValidationError):
            return _EMAIL.validate_python(email)
    return None


def _fetch(client: OAuth2Client, url: str) -> Any:
    return client.request("GET", url, withhold_token=True).raise_for_status().json()


@contextmanager
def _calling() -> Iterator[OAuth2Client]:
    """A client. Whatever goes wrong with the provider becomes a failure that a person can read."""
    name, secret = settings().oidc_name, settings().oidc_client_secret
    try:
        with OAuth2Client(
            settings().oidc_client_id,
            secret and secret.get_secret_value(),
            scope="openid email",
            redirect_uri=f"{settings().public_url}{CALLBACK_PATH}",
            code_challenge_method="S256",
            timeout=_TIMEOUT_SECONDS,
            verify=_tls(),
        ) as client:
            yield client
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        log.warning("Could not reach the OpenID provider: %r", error)
        raise ProviderFailed(
            f"We could not reach {name}. Try again in a moment, or use a password."
        ) from None
    except (AuthlibBaseError, JoseError, ValueError, KeyError, TypeError) as error:
        log.warning("Refused the OpenID provider's answer: %r", error)
        raise ProviderFailed(
            f"We could not accept the answer from {name}. Try again, or use a password. "
            "If it keeps happening, the operator of this service can see why in its log."
        ) from None


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
