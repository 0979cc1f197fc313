"""One request's progress and deadline, and the wording of its failures."""

import ssl
import time
import zlib
from dataclasses import dataclass

from tillproof.infra.outbound.errors import Failure, OutboundError


@dataclass
class Call:
    """How far one request has come, and how long it has left."""

    peer: str
    timeout_seconds: float
    deadline: float
    sent: bool = False

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left

    def error(self, failure: Failure, message: str) -> OutboundError:
        return OutboundError(failure, message, may_have_arrived=self.sent)

    def explain(self, error: Exception) -> OutboundError:
        match error:
            case TimeoutError():
                within = f"within {self.timeout_seconds:g} s"
                return self.error(
                    Failure.TIMEOUT,
                    f"{self.peer} did not finish answering {within}. Check it, or allow more time."
                    if self.sent
                    else f"Could not connect to {self.peer} {within}. Check its DNS and firewall.",
                )
            case ssl.SSLCertVerificationError():
                return self.error(
                    Failure.TLS,
                    f"The certificate of {self.peer} is not trusted: "
                    f"{error.verify_message.rstrip('.')}. It needs a valid one for that name.",
                )
            case ssl.SSLError():
                return self.error(
                    Failure.TLS,
                    f"TLS with {self.peer} failed. Check that it serves HTTPS on that port, with "
                    "TLS 1.2 or later, and asks for no client certificate.",
                )
            case OSError() if not self.sent:
                return self.error(
                    Failure.UNREACHABLE,
                    f"Could not connect to {self.peer} ({error.strerror}). "
                    "Check the URL, and that the server is running.",
                )
            case zlib.error():
                return self.error(
                    Failure.BROKEN,
                    f"The compressed response of {self.peer} is damaged. Check its compression.",
                )
            case _:
                return self.error(
                    Failure.BROKEN,
                    f"{self.peer} closed the connection early or did not answer in valid HTTP. "
                    "Check its logs, and whether the URL should start with http or https.",
                )
