"""Which addresses and URLs the service may call. Nothing here touches the network."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

import httpx

Address = IPv4Address | IPv6Address

# Spelled out, because `is_global` and `is_private` miss several of these and change between
# patch releases of Python.
_SPECIAL_IPV4 = tuple(
    IPv4Network(network)
    for network in (
        "0.0.0.0/8",  # "this network"; 0.0.0.0 reaches the local host
        "10.0.0.0/8",
        "100.64.0.0/10",  # shared space: carrier NAT, and some clouds' metadata
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent, in otherwise public space
        "169.254.0.0/16",  # link-local, and most clouds' metadata
        "172.16.0.0/12",
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/4",  # multicast
        "240.0.0.0/4",  # reserved, and broadcast
    )
)
_GLOBAL_IPV6 = IPv6Network("2000::/3")
_SPECIAL_IPV6 = (
    IPv6Network("2001::/23"),  # protocol assignments, Teredo among them
    IPv6Network("2001:db8::/32"),  # documentation
    IPv6Network("2002::/16"),  # 6to4
    IPv6Network("3fff::/20"),  # documentation
)
_NAT64 = IPv6Network("64:ff9b::/96")
_LOOPBACKS: tuple[Address, ...] = (IPv4Address("127.0.0.1"), IPv6Address("::1"))

_HOST_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
# Resolvers read 2130706433, 0x7f.1 and 127.1 as addresses. No real domain ends in a number.
_NUMBER = re.compile(r"\d+|0x[0-9a-f]*")


@dataclass(frozen=True)
class AddressPolicy:
    """Permits public unicast addresses, and the networks that the operator has allowed."""

    allowed_networks: tuple[IPv4Network | IPv6Network, ...] = ()

    def permits(self, address: Address | str) -> bool:
        """Say whether the service may connect to `address`.

        An IPv4-mapped address counts as the IPv4 address that it reaches. No allow-list admits
        a multicast or unspecified address.
        """
        if isinstance(address, str):
            address = ip_address(address)
        if isinstance(address, IPv6Address) and address.ipv4_mapped is not None:
            address = address.ipv4_mapped
        if address.is_multicast or address.is_unspecified:
            return False
        return _is_public(address) or any(address in allowed for allowed in self.allowed_networks)


ANY_ADDRESS = AddressPolicy((IPv4Network("0.0.0.0/0"), IPv6Network("::/0")))
"""For a URL that we do not call ourselves, or that the operator has set."""


def origin_of(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc


def check_url(url: str, policy: AddressPolicy) -> None:
    """Raise `ValueError`, with a message for the user, if `url` could never be called.

    Names are not resolved, so a URL that passes may still be refused when it is called.
    """
    parse_url(url, policy)


def parse_url(url: str, policy: AddressPolicy) -> httpx.URL:
    """Check `url` as `check_url` does, and return the parts that were checked."""
    if not url.isprintable() or " " in url:
        raise ValueError("The URL must not contain spaces or control characters.")
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        # The parser's message quotes the URL, which may hold a secret.
        raise ValueError("The URL is not valid. Check its host and port.") from None
    if parsed.scheme not in ("http", "https"):
        raise ValueError("The URL must start with http:// or https://.")
    if parsed.userinfo:
        raise ValueError("The URL must not contain a user name or password. Use a header instead.")
    if parsed.port is not None and not 1 <= parsed.port <= 65535:
        raise ValueError("The URL's port must be from 1 to 65535.")
    _check_host(parsed.raw_host.decode("ascii"), policy)
    return parsed


def literal_address(host: str) -> Address | None:
    """Return the address that `host` spells in the standard way, or None for anything else."""
    try:
        return ip_address(host)
    except ValueError:
        return None


def describe_refusal(host: str) -> str:
    """Tell a user that `host` is off limits, without saying what it resolves to."""
    return (
        f"{host} is not a public address. Use one that is reachable from the internet, "
        "or ask the operator of this service to allow its network."
    )


def _check_host(host: str, policy: AddressPolicy) -> None:
    if not host:
        raise ValueError("The URL must name a host, as in https://example.com/path.")
    if "%" not in host and (address := literal_address(host)) is not None:
        if not policy.permits(address):
            raise ValueError(describe_refusal(host))
        return
    name = host.removesuffix(".")
    if not _HOST_NAME.fullmatch(name):
        raise ValueError("The URL's host is not a valid name or address.")
    last_label = name.rpartition(".")[2]
    if _NUMBER.fullmatch(last_label):
        raise ValueError("Write an IPv4 address as four decimal numbers with dots between them.")
    if last_label == "localhost" and not any(map(policy.permits, _LOOPBACKS)):
        raise ValueError(describe_refusal(host))


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return not any(address in network for network in _SPECIAL_IPV4)
    if address in _NAT64:
        # On an IPv6-only network this is how every IPv4 host resolves.
        return _is_public(IPv4Address(address.packed[-4:]))
    return address in _GLOBAL_IPV6 and not any(address in network for network in _SPECIAL_IPV6)
