"""The secret that signs the requests to an agent and its hooks, as Standard Webhooks sets out.

It is sealed as text: the newest secret, then each earlier one as `secret@expiry`.
"""

from datetime import datetime

from tillproof.infra import signatures


def rotated(kept: str, new: str, now: datetime) -> str:
    """`new`, with the secrets in `kept`, which go on signing for 24 hours at most."""
    expiry = int((now + signatures.OVERLAP).timestamp())
    old = [f"{secret}@{until or expiry}" for secret, until in _in_use(kept, now)]
    return " ".join([new, *old[: signatures.MAX_OLD_SECRETS]])


def headers(kept: str, message_id: str, body: bytes, now: datetime) -> dict[str, str]:
    return signatures.headers([secret for secret, _ in _in_use(kept, now)], message_id, body, now)


def _in_use(kept: str, now: datetime) -> list[tuple[str, str]]:
    parts = (it.partition("@") for it in kept.split())
    return [(it, until) for it, _, until in parts if not until or int(until) > now.timestamp()]
