import asyncio

import pytest
from starlette.exceptions import HTTPException

from tillproof.web.routing import combine


@pytest.mark.parametrize(
    ("method", "path", "most_bytes"),
    [
        ("POST", "/architect/drafts", 10_500_000),
        ("POST", "/api/v1/architect/drafts/upload", 10_500_000),
        ("PUT", "/architect/drafts", 1_000_000),
        ("POST", "/architect/drafts/other", 1_000_000),
    ],
)
def test_only_the_upload_of_a_policy_may_be_large(method, path, most_bytes):
    parts, read = [b" " * most_bytes, b" "], []

    async def receive():
        return {"type": "http.request", "body": parts.pop(0)}

    async def api(scope, receive, send):
        while True:
            read.append(len((await receive())["body"]))

    with pytest.raises(HTTPException, match=f"413: .* at most {most_bytes:,} bytes"):
        asyncio.run(
            combine(api, None, None)({"method": method, "path": path, "headers": []}, receive, None)
        )
    assert read == [most_bytes]
