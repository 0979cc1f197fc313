"""A call to the library, paused between writing its request and reading the answer."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelAPIError, UserError
from pydantic_ai.messages import ModelResponse

from tillproof.infra.model_client import translation
from tillproof.infra.model_client.errors import ModelError, Problem, unreadable
from tillproof.infra.model_client.messages import Completion, Question
from tillproof.infra.model_client.providers import Provider
from tillproof.infra.model_client.sdks import builder_for

_JSON = "application/json"
# The SDKs' other headers describe this machine, or come from its environment.
_PASSED_ON = {Provider.ANTHROPIC: ("anthropic-version", "anthropic-beta")}


@dataclass(frozen=True)
class Written:
    path: str
    headers: Mapping[str, str]
    body: bytes


class Exchange:
    """Call `write` and then `read`, once each. Both raise ModelError."""

    def __init__(self, question: Question, provider: Provider) -> None:
        self._question, self._provider = question, provider
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        loop = self._runner.get_loop()
        self._request: asyncio.Future[httpx2.Request] = loop.create_future()
        self._response: asyncio.Future[httpx2.Response] = loop.create_future()
        self._call = loop.create_task(self._ask())

    def write(self) -> Written:
        either = (self._request, self._call)
        self._runner.run(asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED))
        if not self._request.done():
            try:
                self._call.result()
            except (ModelAPIError, UserError) as error:
                raise ModelError(Problem.UNSUPPORTED, status=None, detail=str(error)) from None
        request, names = self._request.result(), _PASSED_ON.get(self._provider, ())
        headers = {name: it for name in names if (it := request.headers.get(name))}
        headers |= {"Content-Type": _JSON, "Accept": _JSON}
        return Written(request.url.path, headers, request.content)

    def read(self, status: int, body: bytes) -> Completion:
        self._response.set_result(
            httpx2.Response(status, headers={"Content-Type": _JSON}, content=body)
        )
        try:
            response = self._runner.get_loop().run_until_complete(self._call)
            return translation.completion_from(response, status=status)
        except ModelError:
            raise
        except Exception:  # noqa: BLE001 - the SDKs take an answer's shape on trust
            raise unreadable(status, body) from None

    def close(self) -> None:
        self._runner.close()

    async def _ask(self) -> ModelResponse:
        question, provider = self._question, self._provider
        transport = httpx2.MockTransport(self._hand_over)
        async with httpx2.AsyncClient(transport=transport, trust_env=False) as http:
            return await model_request(
                builder_for(provider)(question.model, http),
                translation.messages_of(question, provider),
                model_settings=translation.settings_of(question),
                model_request_parameters=translation.parameters_of(question, provider),
                instrument=False,
            )

    async def _hand_over(self, request: httpx2.Request) -> httpx2.Response:
        # A future takes only one result, so a second request fails here.
        self._request.set_result(request)
        return await self._response
