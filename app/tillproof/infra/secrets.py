"""Secrets that we only compare are hashed; those that we must use again are encrypted."""

import hashlib
import hmac
import os
import re
import secrets
from contextlib import suppress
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
    return _signed(_keys()[0], purpose, text)


def is_signature(purpose: str, text: str, claimed: str) -> bool:
    ours = (_signed(key, purpose, text) for key in _keys())
    return any(hmac.compare_digest(digest(claimed), digest(it)) for it in ours)


def encrypt(plain: bytes, *, organisation_id: UUID) -> bytes:
    """The result opens only for the same organisation.

    Store it in a `bytea` column named `sealed_…`, which is how `admin reseal` finds it.
    """
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(_keys()[0]).encrypt(nonce, plain, organisation_id.bytes)


def decrypt(sealed: bytes, *, organisation_id: UUID) -> bytes:
    """Raises Misconfigured if none of our keys opens it."""
    return _opened(sealed, organisation_id)[0]


def resealed(sealed: bytes, *, organisation_id: UUID) -> bytes:
    """Under the current key: the same bytes, if it is already. Raises as `decrypt` does."""
    plain, key = _opened(sealed, organisation_id)
    return sealed if key == _keys()[0] else encrypt(plain, organisation_id=organisation_id)


def _keys() -> list[bytes]:
    """The one that seals and signs, then those that only open and verify."""
    return [decode_key(it) for it in (settings().encryption_key, *settings().other_encryption_keys)]


def _signed(key: bytes, purpose: str, text: str) -> str:
    derived = hmac.digest(key, purpose.encode(), "sha256")
    return hmac.digest(derived, text.encode(errors="replace"), "sha256").hex()


def _opened(sealed: bytes, organisation_id: UUID) -> tuple[bytes, bytes]:
    """The value, and the key that opened it."""
    nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
    for key in _keys():
        # ValueError is for one that is too short to hold a nonce.
        with suppress(InvalidTag, ValueError):
            return AESGCM(key).decrypt(nonce, body, organisation_id.bytes), key
    raise Misconfigured(
        "A stored credential does not open with this TILLPROOF_ENCRYPTION_KEY. Add the earlier "
        "key to TILLPROOF_OTHER_ENCRYPTION_KEYS, or save the credential again."
    )
