"""Where each provider is, and how it takes a key."""

from enum import StrEnum
from urllib.parse import urlsplit


class Provider(StrEnum):
    OPENAI = "openai"
    ANTHROPIC = "anthropic"
    COMPATIBLE = "compatible"


BASE_URLS = {
    Provider.OPENAI: "https://api.openai.com/v1",
    Provider.ANTHROPIC: "https://api.anthropic.com",
}


def key_headers(provider: Provider, key: str) -> dict[str, str]:
    """As the provider's own SDK sends it. Anthropic's older ones used x-api-key."""
    return {"Authorization": f"Bearer {key}"}


def endpoint(base_url: str, path: str) -> str:
    """The base may have a query, and the start of the path, or all of it, already on its end."""
    parts = urlsplit(base_url)
    base = parts.path.rstrip("/").removesuffix(path)
    if path.startswith("/v1/"):
        base = base.removesuffix("/v1")
    return parts._replace(path=base + path, fragment="").geturl()
