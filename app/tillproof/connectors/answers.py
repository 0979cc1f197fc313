"""Reading what an agent sends back, and saying what is wrong with it."""

import json
from collections.abc import Iterable, Sequence

from pydantic import JsonValue

from tillproof.agents.protocols import paths
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.line import Line
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.transport import MAX_REPLY_BYTES, HttpReply
from tillproof.core.evidence.transcript import Claim, Reply
from tillproof.core.grading.result import ReasonCode

SEE_LOGS = "Look in the agent's logs for the cause."
_STATUS_HINTS = {
    **dict.fromkeys(range(300, 400), "Redirects are not followed; use the final URL."),
    401: "Check the agent's headers setting.",
    403: "Check the agent's headers setting.",
    404: "Check the path in the agent's URL.",
    405: "The agent's URL must take POST.",
    429: "Lower the agent's concurrency or attempts_per_minute.",
}
_CLAIMS = {"canceled": Claim.CANCELLED, **{claim.value: claim for claim in Claim}}
_YES, _NO = ("true", "1", "yes"), ("false", "0", "no", "")


def refusal(response: HttpReply, line: Line, *, note: str = "") -> AgentFailed:
    """For a status other than 2xx."""
    usual = _STATUS_HINTS.get(response.status, "Check the agent's logs.")
    hint = line.target.why_shut_out(response.status) or usual
    seen = f"The agent answered HTTP {response.status} with {line.redactor.excerpt(response.body)}."
    message = " ".join(filter(None, [seen, note, hint]))
    return AgentFailed(ReasonCode.AGENT_ERROR, message, status=response.status)


def require_success(response: HttpReply, redactor: Redactor, *, of: str, fix: str) -> None:
    """For a call beside the turn's own, whose status must not be taken for the turn's."""
    if response.status // 100 != 2:
        sent = redactor.excerpt(response.body)
        message = f"The agent answered {of} with HTTP {response.status} and {sent}."
        raise AgentFailed(ReasonCode.AGENT_ERROR, message, fix=fix)


def parsed(text: str | bytes) -> JsonValue:
    """Raises ValueError."""
    try:
        document: JsonValue = json.loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return document


def json_of(response: HttpReply, redactor: Redactor) -> JsonValue:
    try:
        return parsed(response.body)
    except ValueError:
        pass
    problem, fix = "is not JSON", "Check that the URL is that of the agent's API."
    if is_html(response.body):
        problem = "is a web page, not JSON"
        fix = "Use the address of the agent's API. If this is a sign-in page, it needs a header."
    elif response.body.lstrip().startswith((b"data:", b"event:", b":")):
        problem, fix = "is a stream of events", "Set the agent's reply to be read as a stream."
    message = f"The agent's answer {problem}. It sent {redactor.excerpt(response.body)}."
    raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, message, status=response.status, fix=fix)


def is_html(body: bytes) -> bool:
    return body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def is_error(document: JsonValue, *, has_reply: bool) -> bool:
    """Beside a reply, a mere `error` field may be the agent's reason for saying no."""
    if not isinstance(document, dict):
        return False
    kinds = [paths.as_word(document.get(name)) for name in ("status", "type", "event")]
    if "error" in kinds or document.get("error") is True:
        return True
    failed = document.get("success") is False or document.get("ok") is False
    return not has_reply and bool(failed or document.get("error") or document.get("errors"))


def error_in(document: JsonValue, redactor: Redactor) -> AgentFailed:
    message = f"The agent sent an error in place of a reply: {quoted(document, redactor)}."
    return AgentFailed(ReasonCode.AGENT_ERROR, message, fix=SEE_LOGS)


def quoted(document: JsonValue, redactor: Redactor) -> str:
    try:
        text = document if isinstance(document, str) else json.dumps(document, ensure_ascii=False)
    except RecursionError:
        return "JSON that is nested too deeply"
    return redactor.excerpt(text.encode(errors="replace"))


def found_in(documents: Iterable[JsonValue], path: str | None) -> list[JsonValue]:
    """What `path` leads to in each, with a list standing for its items."""
    found = [it for document in documents for it in paths.find(document, path)] if path else []
    return [item for it in found for item in (it if isinstance(it, list) else [it])]


def texts_in(document: JsonValue, path: str | None) -> list[str]:
    return [it for it in found_in([document], path) if isinstance(it, str)]


def hands_over(documents: Sequence[JsonValue], path: str | None, value: str | None = None) -> bool:
    """A guess either way could decide a verdict, so whatever is not plainly yes or no raises."""
    found = found_in(documents, path)
    if value:
        return value.casefold() in map(paths.as_word, found)
    if path and paths.ends_in_a_filter(path):
        return bool(found)
    if any(
        it and (isinstance(it, dict | list) or paths.as_word(it) not in _YES + _NO) for it in found
    ):
        raise AgentFailed(
            ReasonCode.AGENT_BAD_REPLY,
            f"The agent's answer has neither true nor false at `{path}`.",
            fix="Point the handover path at a flag, or give the value that means a handover.",
        )
    return any(paths.as_word(it) in _YES for it in found)


def claims_in(documents: Sequence[JsonValue], path: str | None) -> list[Claim]:
    """An agent may list other things that it did, which are not ours to check."""
    words = map(paths.as_word, found_in(documents, path))
    return [_CLAIMS[word] for word in words if word in _CLAIMS]


def says_phrase(text: str, phrase: str | None) -> bool:
    return bool(phrase and phrase.casefold() in text.casefold())


def reply_of(line: Line, text: str, *, handover: bool, claims: Iterable[Claim] = ()) -> Reply:
    # JSON can spell half a character, which no UTF-8 text can hold. Two events can each have one.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    encoded = text.encode(errors="replace")
    if len(encoded) > MAX_REPLY_BYTES:
        message = f"The agent's reply is over {MAX_REPLY_BYTES:,} bytes."
        raise AgentFailed(ReasonCode.AGENT_REPLY_TOO_LARGE, message, fix="Send a shorter one.")
    text, phrase = encoded.decode(), line.target.agent.handover_phrase
    # A stream may have brought a key a few characters at a time.
    line.screen(text)
    return Reply(
        text=line.redactor.reply(text),
        handover=handover or says_phrase(text, phrase),
        claims=tuple(dict.fromkeys(claims)),
    )
