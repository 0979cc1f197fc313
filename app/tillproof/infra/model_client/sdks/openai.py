"""OpenAI's Responses API, and the Chat Completions that most other servers speak."""

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from tillproof.infra.model_client.sdks import NO_ADDRESS, NO_KEY


def responses_model(name: str, http: httpx2.AsyncClient) -> Model:
    return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=_client(http)))


def chat_model(name: str, http: httpx2.AsyncClient) -> Model:
    # Not every server knows OpenAI's newer name for max_tokens.
    profile = OpenAIModelProfile(
        openai_chat_supports_max_completion_tokens=False, supports_json_schema_output=True
    )
    provider = OpenAICompatibleProvider("compatible", openai_client=_client(http), profile=profile)
    return OpenAIChatModel(name, provider=provider)


def _client(http: httpx2.AsyncClient) -> AsyncOpenAI:
    return AsyncOpenAI(api_key=NO_KEY, base_url=NO_ADDRESS, http_client=http, max_retries=0)
