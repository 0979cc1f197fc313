"""Reaching an agent straight from the worker."""

from collections.abc import Mapping

from tillproof.connectors.connector import AgentFailed, HttpReply, TimeLimit
from tillproof.core.grading.result import ReasonCode
from tillproof.infra.addresses import AddressPolicy
from tillproof.infra.outbound import Failure, OutboundClient, OutboundError
from tillproof.infra.settings import settings

MAX_REPLY_BYTES = 1_000_000
_REASONS = {
    Failure.BLOCKED: ReasonCode.AGENT_UNREACHABLE,
    Failure.UNREACHABLE: ReasonCode.AGENT_UNREACHABLE,
    Failure.TLS: ReasonCode.AGENT_UNREACHABLE,
    Failure.TIMEOUT: ReasonCode.AGENT_TIMEOUT,
    Failure.TOO_LARGE: ReasonCode.AGENT_REPLY_TOO_LARGE,
    Failure.BROKEN: ReasonCode.AGENT_ERROR,
}


class DirectTransport:
    def __init__(self, url: str, credentials: Mapping[str, str], limit: TimeLimit) -> None:
        self._url = url
        self._limit = limit
        self._credentials = credentials
        self._client = OutboundClient(AddressPolicy(settings().allowed_networks))

    def post(self, body: bytes, headers: Mapping[str, str]) -> HttpReply:
        try:
            response = self._client.request(
                "POST",
                self._url,
                headers={**self._credentials, **headers},
                content=body,
                timeout_seconds=self._limit.seconds(),
                max_bytes=MAX_REPLY_BYTES,
            )
        except OutboundError as error:
            slow = error.failure is Failure.TIMEOUT and error.may_have_arrived
            hint = " The agent's timeout_seconds sets the limit." if slow else ""
            raise AgentFailed(_REASONS[error.failure], f"{error}{hint}", network=error) from None
        return HttpReply(response.status, response.body, response.headers)

    def close(self) -> None:
        self._client.close()
