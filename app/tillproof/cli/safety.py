"""Settings that work, but that the production commands refuse until the operator accepts them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_network
from itertools import pairwise
from urllib.parse import urlsplit

from pydantic import SecretStr

from tillproof.infra.addresses import literal_address
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import PREFIX, Risk, Settings, decode_key

_LINK_LOCAL = (ip_network("169.254.0.0/16"), ip_network("fe80::/10"))

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Finding:
    risk: Risk
    problem: str
    fix: str

    def __str__(self) -> str:
        return f"[{self.risk}] {self.problem} {self.fix}"


def refuse_unsafe(settings: Settings, *, login_powers: Iterable[str]) -> None:
    """Raise `Misconfigured` with every finding that is not accepted, and log those that are."""
    found = list(findings(settings, login_powers=login_powers))
    if refused := [it for it in found if it.risk not in settings.accept_risks]:
        names = ",".join(dict.fromkeys(it.risk for it in found))
        lines = "".join(f"\n- {it}" for it in refused)
        raise Misconfigured(
            f"These settings are not safe in production.{lines}\n"
            f"To run with them all the same, set {PREFIX}ACCEPT_RISKS={names}"
        )
    for accepted in found:
        log.warning("Running with an accepted risk: %s", accepted)


def findings(settings: Settings, *, login_powers: Iterable[str] = ()) -> Iterator[Finding]:
    if powers := " and ".join(login_powers):
        yield Finding(
            Risk.DATABASE_ROLE,
            f"The login in {PREFIX}DATABASE_URL {powers}, so row-level security cannot hold it.",
            "Put a plain login there (CREATE ROLE tillproof_app LOGIN PASSWORD '…') and the "
            f"tables' owner in {PREFIX}MIGRATION_DATABASE_URL, then run `tillproof migrate`.",
        )
    if _is_guessable(settings.encryption_key):
        yield Finding(
            Risk.WEAK_KEY,
            f"{PREFIX}ENCRYPTION_KEY is a pattern or a phrase, which can be guessed.",
            "Make one with `openssl rand -base64 32`. If the old one has been used, rotate it.",
        )
    addresses = ["public_url", "oidc_issuer", "stripe_api_base", "connected_stripe_url"]
    for name in addresses + ["gateway_url"] * bool(settings.gateway_key):
        url = getattr(settings, name)
        if url and url.startswith("http:") and not _is_loopback(url):
            yield Finding(
                Risk.PLAIN_HTTP,
                f"{PREFIX}{name.upper()} is plain http, so credentials cross the network in clear.",
                "Use an https:// address.",
            )
    yield from _of_networks(settings)
    if not _is_loopback(settings.public_url):
        yield from _of_visitors(settings)


def _of_networks(settings: Settings) -> Iterator[Finding]:
    allowed = settings.allowed_networks
    if _is_vast(allowed) or any(it.overlaps(local) for it in allowed for local in _LINK_LOCAL):
        yield Finding(
            Risk.OPEN_NETWORKS,
            f"{PREFIX}ALLOWED_NETWORKS covers much of the internet or link-local addresses, where "
            "clouds serve their credentials.",
            "List only your agents' private networks. Public addresses need no entry.",
        )
    if _is_vast(settings.trusted_proxies):
        yield Finding(
            Risk.ANY_PROXY,
            f"{PREFIX}TRUSTED_PROXIES covers much of the internet, so a visitor can claim any "
            "address and escape the limits on signing in.",
            "List only your own proxies.",
        )


def _of_visitors(settings: Settings) -> Iterator[Finding]:
    close = f"{PREFIX}OPEN_SIGN_UP=false"
    if settings.open_sign_up and not settings.smtp_url:
        yield Finding(
            Risk.SIGN_UP_WITHOUT_MAIL,
            "Anyone may sign up, but no mail is sent to confirm an address.",
            f"Set {PREFIX}SMTP_URL, or {close}.",
        )
    if settings.open_sign_up and settings.allowed_networks:
        yield Finding(
            Risk.STRANGERS_INSIDE,
            f"Anyone may sign up, and then call into {PREFIX}ALLOWED_NETWORKS as if to an agent.",
            f"Unset it, or set {close}.",
        )
    if not settings.smtp_url and not settings.mail_file:
        yield Finding(
            Risk.MAIL_IN_LOGS,
            "Mail, with its links that reset passwords, would be printed in the scheduler's log.",
            f"Set {PREFIX}SMTP_URL or {PREFIX}MAIL_FILE.",
        )


def _is_guessable(key: SecretStr) -> bool:
    """A random key is taken for a guessable one less than once in a hundred million."""
    text, raw = key.get_secret_value(), decode_key(key)
    steps = {(after - before) % 256 for before, after in pairwise(raw)}
    is_one_case = text in (text.lower(), text.upper())
    return raw.isascii() or is_one_case or min(len(set(text)), len(set(raw)), len(steps)) < 17


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    address = literal_address(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


def _is_vast(networks: tuple[IPv4Network | IPv6Network, ...]) -> bool:
    """Whether any, once neighbours are joined, is wider than the widest private range."""
    old = collapse_addresses(it for it in networks if isinstance(it, IPv4Network))
    new = collapse_addresses(it for it in networks if isinstance(it, IPv6Network))
    return any(it.prefixlen < 8 for it in old) or any(it.prefixlen < 7 for it in new)
