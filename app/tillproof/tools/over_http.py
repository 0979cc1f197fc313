"""Using the tools from outside the web process, as the worker does for a bare model."""

import time
from urllib.parse import quote

from tillproof.core import twin
from tillproof.infra.addresses import ANY_ADDRESS
from tillproof.infra.outbound import Failure, OutboundClient, OutboundError
from tillproof.sandboxes.sandbox import Access
from tillproof.tools.results import LOST, Result, result_of
from tillproof.tools.tool import Json, Tool

_MAX_RESPONSE_BYTES = 10_000_000


class HttpTools:
    """For one conversation in one thread."""

    def __init__(self, access: Access) -> None:
        self._access = access
        # The operator sets the sandbox's address, which is often a private one.
        self._client = OutboundClient(ANY_ADDRESS)

    def call(self, tool: Tool, arguments: Json, *, until: float) -> Result:
        """Raises OutboundError if the sandbox cannot be reached, or has not answered by `until`."""
        try:
            response = self._send(tool.request(arguments), until - time.monotonic())
        except OutboundError as error:
            if error.failure is Failure.BROKEN and error.may_have_arrived:
                return LOST
            raise
        return result_of(tool, arguments, response)

    def close(self) -> None:
        self._client.close()

    def _send(self, request: twin.Request, seconds: float) -> twin.Response:
        headers = {
            "Authorization": f"Bearer {self._access.api_key}",
            "Content-Type": request.content_type,
            "Idempotency-Key": request.idempotency_key,
        }
        query = f"?{request.query.decode()}" if request.query else ""
        response = self._client.request(
            request.method,
            f"{self._access.api_base}{quote(request.path, errors='replace')}{query}",
            headers={name: value for name, value in headers.items() if value},
            content=request.body or None,
            timeout_seconds=seconds,
            max_bytes=_MAX_RESPONSE_BYTES,
        )
        return twin.Response(
            status=response.status, body=response.body, headers=dict(response.headers)
        )
