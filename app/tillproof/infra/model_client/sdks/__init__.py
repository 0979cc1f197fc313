"""Each provider's model in pydantic-ai, on a client that leads only to our own transport.

An SDK looks in the environment for whatever it is not given, so it gets a stand-in key and
address. Neither goes further than that transport.
"""

from collections.abc import Callable

import httpx2
from pydantic_ai.models import Model

from tillproof.infra.model_client.providers import Provider

NO_KEY = "added-by-the-caller"
NO_ADDRESS = "https://model.invalid"


def builder_for(provider: Provider) -> Callable[[str, httpx2.AsyncClient], Model]:
    """Imports only this provider's SDK."""
    if provider is Provider.ANTHROPIC:
        from tillproof.infra.model_client.sdks.anthropic import messages_model

        return messages_model
    from tillproof.infra.model_client.sdks.openai import chat_model, responses_model

    return responses_model if provider is Provider.OPENAI else chat_model
