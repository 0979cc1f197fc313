"""Anthropic's Messages API."""

import httpx2
from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from tillproof.infra.model_client.sdks import NO_ADDRESS, NO_KEY

# Unlike the others, this API has no default.
_MAX_OUTPUT_TOKENS = 8192


def messages_model(name: str, http: httpx2.AsyncClient) -> Model:
    client = AsyncAnthropic(
        api_key=NO_KEY,
        base_url=NO_ADDRESS,
        http_client=http,
        max_retries=0,
        # With its default timeout, the SDK insists on streaming a long answer.
        timeout=None,
        open_telemetry=False,
    )
    # ANTHROPIC_CUSTOM_HEADERS is read whatever the arguments, and could set a version or a beta.
    client._custom_headers = {}
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(name, provider=provider, settings={"max_tokens": _MAX_OUTPUT_TOKENS})
