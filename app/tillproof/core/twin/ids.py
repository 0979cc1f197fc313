"""Ids that look like Stripe's and follow from their source alone."""

import hashlib
import string

_ALPHABET = (string.ascii_letters + string.digits).encode()
_TO_ALPHABET = bytes(_ALPHABET[byte % len(_ALPHABET)] for byte in range(256))
_LENGTHS = {"cus": 14, "prod": 14, "si": 14}


def token(source: str, length: int) -> str:
    """Letters and digits, always the same for the same source."""
    digest = hashlib.blake2b(source.encode(), digest_size=length).digest()
    return digest.translate(_TO_ALPHABET).decode()


def derive_id(prefix: str, source: str) -> str:
    """The id of the `prefix` object that belongs to `source`."""
    return f"{prefix}_{token(f'{prefix}:{source}', _LENGTHS.get(prefix, 24))}"
