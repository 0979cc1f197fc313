"""The two files in a request, and their way from a preview to its import."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile

from tillproof.core.imports.tables import MAX_FILE_BYTES
from tillproof.imports.service import Files

# A form's plain fields may each hold 1 MB.
_PIECE_CHARACTERS = 500_000


def carried(files: Files) -> Iterator[tuple[str, str]]:
    """Hidden fields that hold both files, so that a preview need store nothing."""
    for name, data in vars(files).items():
        packed = b64encode(zlib.compress(data)).decode()
        for start in range(0, len(packed), _PIECE_CHARACTERS):
            yield f"packed_{name}", packed[start : start + _PIECE_CHARACTERS]


async def _files(request: Request) -> Files:
    form = await request.form()
    return Files(await _file(form, "transcripts"), await _file(form, "actions"))


async def _file(form: FormData, name: str) -> bytes | None:
    if isinstance(sent := form.get(name), UploadFile):
        return await sent.read() if sent.filename else None
    unpacker = zlib.decompressobj()
    try:
        packed = b64decode("".join(map(str, form.getlist(f"packed_{name}"))))
        data = unpacker.decompress(packed, MAX_FILE_BYTES + 1)
    except (ValueError, zlib.error):
        return None
    return data if unpacker.eof else None


Uploaded = Annotated[Files, Depends(_files)]
