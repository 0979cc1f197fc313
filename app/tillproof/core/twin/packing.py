"""JSON that a state keeps but seldom reads, made small."""

import base64
import zlib
from typing import Any

from pydantic_core import from_json, to_json


def pack(document: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(to_json(document))).decode()


def unpack(packed: str) -> dict[str, Any]:
    document: dict[str, Any] = from_json(zlib.decompress(base64.b64decode(packed)))
    return document
