"""Where an agent's hooks are."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from tillproof.infra.addresses import ANY_ADDRESS, check_url
from tillproof.infra.fields import Input


def _path_or_url(url: str) -> str:
    if not url.startswith(("/", "http://", "https://")) or url.startswith("//"):
        raise ValueError("Give a path on the agent's host, such as /test/set-up, or a whole URL")
    # Whether its address may be called depends on the run, since a relay reaches private ones.
    check_url(f"https://example.com{url}" if url.startswith("/") else url, ANY_ADDRESS)
    return url


HookUrl = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_path_or_url)
]


class HookUrls(Input):
    """Each is a path on the agent's host, or a whole URL. Only that host gets its headers."""

    set_up: HookUrl | None = None
    """Is given each attempt's starting data, before the conversation."""
    tear_down: HookUrl | None = None
    """Is told when that data can go."""
    approver: HookUrl | None = None
    """Lists the refunds that wait for a person's approval, and takes the decisions."""
