"""Reaching a sample agent in this same process, so that it needs no server and no open address."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from threading import Lock

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.transport import HttpRequest, HttpStream
from tillproof.core.grading.result import ReasonCode

_LOADING = Lock()

log = logging.getLogger(__name__)


class SampleTransport:
    """The sample gets the bytes that any agent would, and calls its sandbox over HTTP."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._answer = _load()
        # A thread of its own, since a turn can be timed only from outside.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sample")

    def open(self, request: HttpRequest) -> AbstractContextManager[HttpStream]:
        seconds = request.timeout_seconds
        turn = self._thread.submit(self._answer, self._name, request.body or b"")
        try:
            error = turn.exception(seconds)
        except TimeoutError:
            message = f"The sample agent did not answer within {seconds:g} s."
            raise AgentFailed(ReasonCode.AGENT_TIMEOUT, message) from None
        if error:
            log.error("The %s sample agent failed", self._name, exc_info=error)
            message = "The sample agent failed, and Tillproof has logged why."
            raise AgentFailed(ReasonCode.AGENT_ERROR, message)
        return nullcontext(HttpStream(200, {}, iter([turn.result()])))

    def close(self) -> None:
        self._thread.shutdown(wait=False)


def _load() -> Callable[[str, bytes], bytes]:
    # The samples bring in the stripe SDK, which is slow to load.
    with _LOADING:
        from tillproof.samples.catalogue import answer

        # It would log two lines for each call.
        logging.getLogger("stripe").setLevel(logging.WARNING)
    return answer
