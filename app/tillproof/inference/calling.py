"""One metered question, through the guarded client."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from uuid import UUID

from tillproof.billing import model_meter
from tillproof.inference.errors import Cause, NoAnswer
from tillproof.inference.service import Route
from tillproof.infra import model_client
from tillproof.infra.addresses import ANY_ADDRESS, AddressPolicy
from tillproof.infra.database import tenant_session
from tillproof.infra.headers import retry_after_seconds
from tillproof.infra.model_client import Completion, ModelError, Problem, Question
from tillproof.infra.outbound import Failure, OutboundClient, OutboundError, OutboundResponse
from tillproof.infra.settings import settings

MAX_WAITS = 4
# 529 is Anthropic's "overloaded".
_PASSING_STATUSES = (429, 502, 503, 504, 529)
_FIRST_PAUSE_SECONDS = 0.5
_BYTES_A_TOKEN = 4
_DETAIL_CHARACTERS = 200
_HIDDEN = "[hidden]"
# A shorter key, such as the "ollama" that some servers suggest, may be a word of the answer.
_SHORTEST_REAL_KEY = 12
_CAUSES = {
    Problem.RATE_LIMITED: Cause.RATE_LIMITED,
    Problem.REFUSED: Cause.REFUSED,
    Problem.TRUNCATED: Cause.TRUNCATED,
    Problem.EMPTY: Cause.INVALID,
}
_CHECK_SETTINGS = "Check the model's name, key and address under Settings, Models."
_ADVICE = {
    Problem.RATE_LIMITED: "Try again later.",
    Problem.PROVIDER_FAILED: "Try again later.",
    Problem.NO_CREDIT: "Add credit there, or give another key.",
    Problem.REFUSED: "",
    Problem.TRUNCATED: "",
    Problem.EMPTY: "",
}
_GATEWAY_FAILED = (
    "The operator's model gateway gave no answer. Tell the operator of this service, or add your "
    "own key under Settings, Models."
)


@dataclass
class Call:
    """Ask it once. The tokens are reserved before the request leaves, and settled afterwards."""

    organisation_id: UUID
    route: Route
    question: Question
    purpose: str
    until: float
    _reservation: UUID | None = None
    _estimate: int = 0
    """What the call cost, in case the provider does not say."""

    def ask(self) -> Completion:
        """Raises NoAnswer, from the ModelError if there was one."""
        route, reported = self.route, 0
        try:
            completion = model_client.ask(
                self.question, provider=route.provider, base_url=route.base_url, post=self._post
            )
            reported = completion.tokens
            return completion
        except ModelError as error:
            reported = error.tokens
            raise self._explained(error) from error
        except OutboundError as error:
            raise self._unreached(error) from None
        finally:
            if self._reservation:
                with tenant_session(self.organisation_id) as session:
                    model_meter.settle(session, self._reservation, reported or self._estimate)

    def _post(self, url: str, headers: Mapping[str, str], body: bytes) -> OutboundResponse:
        route = self.route
        if time.monotonic() >= self.until:
            raise _out_of_time()
        longest_answer = self.question.max_output_tokens or 0
        # No token is shorter than a byte.
        self._reserve(len(body) + longest_answer)
        if route.key:
            headers = {**headers, **model_client.key_headers(route.provider, route.key)}
        try:
            response = self._send_patiently(url, headers, body)
        except OutboundError as error:
            if error.may_have_arrived:
                self._estimate = len(body) // _BYTES_A_TOKEN + longest_answer
            raise
        if response.status // 100 == 2:
            answer = min(len(response.body) // _BYTES_A_TOKEN, longest_answer)
            self._estimate = len(body) // _BYTES_A_TOKEN + answer
        if route.key and len(route.key) >= _SHORTEST_REAL_KEY:
            return replace(
                response, body=response.body.replace(route.key.encode(), _HIDDEN.encode())
            )
        return response

    def _reserve(self, tokens: int) -> None:
        try:
            with tenant_session(self.organisation_id) as session:
                self._reservation = model_meter.reserve(
                    session,
                    tokens,
                    purpose=self.purpose,
                    through_gateway=self.route.through_gateway,
                )
        except model_meter.TokenLimitReached as error:
            raise NoAnswer(Cause.BUDGET_SPENT, str(error)) from None

    def _send_patiently(
        self, url: str, headers: Mapping[str, str], body: bytes
    ) -> OutboundResponse:
        operators = self.route.through_gateway
        policy = ANY_ADDRESS if operators else AddressPolicy(settings().allowed_networks)
        with OutboundClient(policy) as client:
            waits = 0
            while True:
                left = self.until - time.monotonic()
                response = client.request(
                    "POST", url, headers=headers, content=body, timeout_seconds=left
                )
                if response.status not in _PASSING_STATUSES or waits == MAX_WAITS:
                    return response
                pause = retry_after_seconds(response.headers) or _FIRST_PAUSE_SECONDS * 2**waits
                if time.monotonic() + pause >= self.until:
                    return response
                time.sleep(pause)
                waits += 1

    def _explained(self, error: ModelError) -> NoAnswer:
        cause = _CAUSES.get(error.problem, Cause.UNAVAILABLE)
        status = "" if error.status in (None, 200) else f" (HTTP {error.status})"
        # What the gateway says is about the operator's account, and not for a tenant to read.
        if self.route.through_gateway and cause is Cause.UNAVAILABLE:
            return NoAnswer(cause, f"{_GATEWAY_FAILED[:-1]}{status}.")
        quotable = cause is not Cause.TRUNCATED and not self.route.through_gateway
        said = f" It said “{words}”." if quotable and (words := self._excerpt(error)) else ""
        advice = _ADVICE.get(error.problem, _CHECK_SETTINGS)
        return NoAnswer(cause, f"{error}{status}.{said} {advice}".strip())

    def _excerpt(self, error: ModelError) -> str:
        text = error.detail.replace(self.route.key, _HIDDEN) if self.route.key else error.detail
        return "".join(filter(str.isprintable, " ".join(text.split())[:_DETAIL_CHARACTERS]))

    def _unreached(self, error: OutboundError) -> NoAnswer:
        if error.failure is Failure.TIMEOUT:
            return _out_of_time()
        if self.route.through_gateway:
            return NoAnswer(Cause.UNAVAILABLE, _GATEWAY_FAILED)
        return NoAnswer(Cause.UNAVAILABLE, f"{error} {_CHECK_SETTINGS}")


def _out_of_time() -> NoAnswer:
    return NoAnswer(Cause.TIMED_OUT, "The model did not answer in time. Try again later.")
