"""Secrets that we only compare are hashed; those that we must use again are encrypted."""

import hashlib
import hmac
import os
import re
import secrets
from uuid import UUID

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import decode_key, settings

NO_ORGANISATION = UUID(int=0)
"""Stands as the organisation of a secret that belongs to none."""
_NONCE_BYTES = 12


def new_token() -> str:
    return secrets.token_urlsafe(32)


def new_key(prefix: str, organisation_id: UUID) -> str:
    """A key that names its organisation, so that finding it needs no look across tenants."""
    return f"{prefix}{organisation_id.hex}{secrets.token_hex(24)}"


def organisation_named_by(key: str, prefix: str) -> UUID | None:
    """The organisation that a key claims. Only finding its hash there proves the claim."""
    found = re.fullmatch(rf"{prefix}([0-9a-f]{{32}})[0-9a-f]{{48}}", key)
    return UUID(found[1]) if found else None


def digest(secret: str) -> bytes:
    """Our keys and tokens are long and random, so a fast hash is safe for them."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def signature(purpose: str, text: str) -> str:
    """Proof that we wrote `text`, good for the one purpose alone."""
    key = hmac.digest(decode_key(settings().encryption_key), purpose.encode(), "sha256")
    return hmac.digest(key, text.encode(errors="replace"), "sha256").hex()


def is_signature(purpose: str, text: str, claimed: str) -> bool:
    return hmac.compare_digest(digest(claimed), digest(signature(purpose, text)))


def encrypt(plain: bytes, *, organisation_id: UUID) -> bytes:
    """The result opens only for the same organisation."""
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + _cipher().encrypt(nonce, plain, organisation_id.bytes)


def decrypt(sealed: bytes, *, organisation_id: UUID) -> bytes:
    nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
    try:
        return _cipher().decrypt(nonce, body, organisation_id.bytes)
    except InvalidTag:
        raise Misconfigured(
            "A stored credential does not open with this TILLPROOF_ENCRYPTION_KEY. "
            "Restore the earlier key, or save the credential again."
        ) from None


def _cipher() -> AESGCM:
    return AESGCM(decode_key(settings().encryption_key))
