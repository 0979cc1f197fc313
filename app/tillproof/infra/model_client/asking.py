"""One question to a model, and one request."""

import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Protocol

from tillproof.infra.model_client.errors import checked
from tillproof.infra.model_client.messages import Completion, Question
from tillproof.infra.model_client.providers import Provider, endpoint


class Answered(Protocol):
    @property
    def status(self) -> int: ...

    @property
    def body(self) -> bytes: ...


Post = Callable[[str, Mapping[str, str], bytes], Answered]
"""Takes a URL, headers and a body. Whatever it raises is passed on."""

# The SDKs import modules and build their schemas on first use, which threads must not race to do.
# It is never held while a request is on its way.
_LIBRARY = threading.Lock()


def load(provider: Provider) -> None:
    """Import the provider's SDK, which takes seconds once, before a deadline starts to run."""
    with _LIBRARY:
        from tillproof.infra.model_client.sdks import builder_for

        builder_for(provider)


def ask(question: Question, *, provider: Provider, base_url: str, post: Post) -> Completion:
    """Send one request. The answer is whole, and has text or tool calls. Raises ModelError.

    It blocks, so call it from a thread that runs no event loop.
    """
    with _LIBRARY:
        from tillproof.infra.model_client.exchange import Exchange

    with closing(Exchange(question, provider)) as exchange:
        with _LIBRARY:
            request = exchange.write()
        answered = post(endpoint(base_url, request.path), request.headers, request.body)
        body = checked(answered.status, answered.body)
        with _LIBRARY:
            return exchange.read(answered.status, body)
