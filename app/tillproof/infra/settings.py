"""Configuration, read from `TILLPROOF_*` variables."""

import base64
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from enum import StrEnum
from functools import cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tillproof.core.documents import mistake_from
from tillproof.infra.errors import Misconfigured
from tillproof.infra.model_client.providers import Provider

PREFIX = "TILLPROOF_"
_ORIGIN = r"^https?://[^/\s?#@]+/?$"
_URL = r"^https?://\S+$"
_PATTERNS_IN_WORDS = {
    _ORIGIN: "Must be an address without a path, like https://tillproof.example.com",
    _URL: "Must be an http:// or https:// address",
}
Networks = Annotated[tuple[IPv4Network | IPv6Network, ...], NoDecode]
_SET_TOGETHER = (
    ("oidc_issuer", "oidc_client_id", "oidc_client_secret"),
    ("stripe_secret_key", "stripe_webhook_secret"),
    ("gateway_url", "gateway_model"),
)


class Risk(StrEnum):
    """What production refuses to run with, unless it is named in `accept_risks`."""

    DATABASE_ROLE = "database-role"
    WEAK_KEY = "weak-key"
    PLAIN_HTTP = "plain-http"
    OPEN_NETWORKS = "open-networks"
    ANY_PROXY = "any-proxy"
    SIGN_UP_WITHOUT_MAIL = "sign-up-without-mail"
    STRANGERS_INSIDE = "strangers-inside"
    MAIL_IN_LOGS = "mail-in-logs"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    database_url: SecretStr
    migration_database_url: SecretStr | None = None
    redis_url: SecretStr
    encryption_key: SecretStr
    other_encryption_keys: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    public_url: str = Field(default="http://127.0.0.1:8000", pattern=_ORIGIN)
    sandbox_url: str | None = Field(default=None, pattern=_ORIGIN)
    allowed_networks: Networks = ()
    worker_threads: int = Field(default=100, ge=1, le=1000)
    webhook_threads: int = Field(default=128, ge=2, le=1000)
    lease_seconds: float = Field(default=15, ge=2, le=600)
    settle_limit_seconds: float = Field(default=60, ge=1, le=600)

    accept_risks: Annotated[tuple[Risk, ...], NoDecode] = ()
    log_format: Literal["json", "text"] = "json"
    log_level: Literal["info", "warning", "error"] = "info"
    log_error_messages: bool = False
    metrics_token: SecretStr | None = Field(default=None, min_length=24)
    heartbeat_file: Path | None = None

    trusted_proxies: Networks = ()
    api_requests_per_minute: int = Field(default=3000, ge=1)
    sign_in_tries_per_hour: int = Field(default=200, ge=1)
    open_sign_up: bool = True

    smtp_url: SecretStr | None = None
    mail_from: str = "Tillproof <tillproof@localhost>"
    mail_file: Path | None = None

    oidc_issuer: str | None = Field(default=None, pattern=_URL)
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_name: str = "single sign-on"

    stripe_secret_key: SecretStr | None = None
    stripe_webhook_secret: SecretStr | None = None
    stripe_api_base: str | None = Field(default=None, pattern=_ORIGIN)

    connected_stripe_url: str = Field(default="https://api.stripe.com", pattern=_ORIGIN)
    connected_requests_per_second: int = Field(default=10, ge=1)

    gateway_url: str | None = Field(default=None, pattern=_URL)
    gateway_model: str | None = None
    gateway_provider: Provider = Provider.COMPATIBLE
    gateway_key: SecretStr | None = None
    gateway_tokens_per_draft: int = Field(default=100_000, ge=1)
    draft_output_tokens: int = Field(default=8000, ge=100, le=100_000)

    @property
    def sandbox_base(self) -> str:
        return self.sandbox_url or self.public_url

    @field_validator("public_url", "sandbox_url", "stripe_api_base", "connected_stripe_url")
    @classmethod
    def _without_slash(cls, url: str | None) -> str | None:
        return url and url.removesuffix("/")

    @field_validator(
        "allowed_networks",
        "trusted_proxies",
        "accept_risks",
        "other_encryption_keys",
        mode="before",
    )
    @classmethod
    def _split_commas(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("database_url", "migration_database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        scheme, _, rest = url.get_secret_value().partition("://")
        if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
            raise ValueError("Must be a postgresql:// URL")
        return SecretStr(f"postgresql://{rest}")

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("Must be a redis:// or rediss:// URL")
        return url

    @field_validator("smtp_url")
    @classmethod
    def _is_smtp(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        with suppress(ValueError):
            parts = urlsplit(url.get_secret_value())
            if parts.scheme in ("smtp", "smtps") and parts.hostname and parts.port != 0:
                return url
        raise ValueError("Must be like smtp://user:password@host:587, or smtps://… for port 465")

    @field_validator("encryption_key")
    @classmethod
    def _is_32_bytes(cls, key: SecretStr) -> SecretStr:
        with suppress(ValueError):
            if len(decode_key(key)) == 32:
                return key
        raise ValueError("Must be 32 random bytes in base64, as from `openssl rand -base64 32`")

    @field_validator("other_encryption_keys")
    @classmethod
    def _are_32_bytes(cls, keys: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
        return tuple(map(cls._is_32_bytes, keys))


def decode_key(key: SecretStr) -> bytes:
    return base64.urlsafe_b64decode(key.get_secret_value() + "==")


@cache
def settings() -> Settings:
    try:
        loaded = Settings()
    except ValidationError as error:
        lines = {f"{PREFIX}{it['loc'][0]}".upper(): _in_words(it) for it in error.errors()}
        listed = "; ".join(f"{name}: {message}" for name, message in lines.items())
        raise Misconfigured(f"The settings are not usable. {listed}.") from None
    for names in _SET_TOGETHER:
        if len({getattr(loaded, name) is None for name in names}) > 1:
            listed = ", ".join(f"{PREFIX}{name.upper()}" for name in names)
            raise Misconfigured(f"The settings are not usable. Set all or none of {listed}.")
    return loaded


def misspelt(variables: Iterable[str]) -> dict[str, str]:
    """Each variable that is nearly a setting, with that setting.

    Not every unknown one: the client commands share the prefix, and Kubernetes adds its own.
    """
    known = [name.upper() for name in Settings.model_fields]
    given = (it.removeprefix(PREFIX) for it in variables if it.startswith(PREFIX))
    return {
        f"{PREFIX}{name}": f"{PREFIX}{meant}"
        for name in given
        if name.upper() not in known
        for meant in get_close_matches(name.upper(), known, n=1, cutoff=0.85)
    }


def _in_words(error: Mapping[str, Any]) -> str:
    match error["type"]:
        case "missing":
            return "Must be set"
        case "string_pattern_mismatch":
            return _PATTERNS_IN_WORDS[error["ctx"]["pattern"]]
        case "too_short":
            return f"Must have at least {error['ctx']['min_length']} characters"
        case "ip_v4_network" | "ip_v6_network":
            return _not_a_network(error["input"])
        case _:
            return mistake_from(error).message


def _not_a_network(text: str) -> str:
    with suppress(ValueError):
        return f"{text} is not a network; {ip_network(text, strict=False)} is the one that holds it"
    return "Must be networks like 10.1.0.0/16, separated by commas"
