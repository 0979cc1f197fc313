"""A relay names what went wrong at its end. The words are ours, as for a direct call."""

import math
import ssl
import zlib

from tillproof.infra.outbound import Failure, OutboundError
from tillproof.infra.outbound.call import Call
from tillproof.relays.schemas import CallFailure, FailureKind, RelayedCall


def explain(failure: CallFailure, relayed: RelayedCall) -> OutboundError:
    peer = failure.peer
    call = Call(peer, relayed.timeout_seconds, math.inf, sent=failure.sent)
    match failure.kind:
        case FailureKind.NOT_ALLOWED:
            advice = f"To allow it, add `--relay-also {peer}` to `tillproof run`."
            return call.error(Failure.BLOCKED, f"The relay refused to call {peer}. {advice}")
        case FailureKind.UNSENDABLE:
            return call.error(Failure.BLOCKED, failure.detail)
        case FailureKind.DNS:
            host = peer.rpartition(":")[0] or peer
            return call.error(Failure.UNREACHABLE, f"Could not find {host} in DNS. Check the URL.")
        case FailureKind.ENCODING:
            problem = f"{peer} used a Content-Encoding that was not asked for."
            return call.error(Failure.BROKEN, f"{problem} Send gzip or none.")
        case FailureKind.TOO_LARGE:
            problem = f"The response of {peer} is over {relayed.max_bytes:,} bytes."
            return call.error(Failure.TOO_LARGE, f"{problem} Send a shorter one.")
    return call.explain(_as_raised_here(failure))


def _as_raised_here(failure: CallFailure) -> Exception:
    match failure.kind:
        case FailureKind.UNREACHABLE:
            return OSError(0, failure.detail)
        case FailureKind.CERTIFICATE:
            untrusted = ssl.SSLCertVerificationError()
            untrusted.verify_message = failure.detail
            return untrusted
        case FailureKind.TLS:
            return ssl.SSLError()
        case FailureKind.TIMEOUT:
            return TimeoutError()
        case FailureKind.COMPRESSION:
            return zlib.error()
    return EOFError()
