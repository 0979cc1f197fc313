"""A first draft of an agent's settings, from a curl command. The command is read, never run."""

import base64
import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from tillproof.agents.models import Protocol
from tillproof.agents.protocol_form import read_json

_MAX_CHARACTERS, _MAX_DEPTH = 50_000, 20
_QUOTES = str.maketrans("\u2018\u2019\u00a0", "'' ")
_BODY = ("-d", "--data", "--data-raw", "--data-binary", "--json")
_OPTION = re.compile(r"(--[\w-]+)=(.*)|(-[HdXub])(.+)", re.DOTALL)
# A browser's "Copy as cURL" brings these along, and they describe the browser.
_UNWANTED = re.compile(
    r"accept(-.*)?|content-(type|length)|host|connection|idempotency-key|user-agent|origin|referer"
    r"|priority|sec-.*",
    re.IGNORECASE,
)
_GUESSES = {
    "{{message}}": "message|text|query|input|prompt|question|content|chatinput|usermessage",
    "{{conversation_id}}": "(session|conversation|thread|chat)(id)?|sender",
    "{{customer.id}}": "(user|customer)(id)?",
    "{{customer.email}}": "(user|customer)?email",
    "{{request_id}}": "(request|message)id",
}


@dataclass
class Draft:
    url: str = ""
    protocol: Protocol = Protocol.JSON
    options: dict[str, Any] = field(default_factory=dict)
    headers: list[str] = field(default_factory=list)


def read_curl(text: str) -> Draft:
    """Raises ValueError, with a message that does not repeat the command."""
    draft, method, body = Draft(), "POST", ""
    words = iter(_words(text))
    for word in words:
        if word in ("-H", "--header", "-u", "--user", "-b", "--cookie"):
            header = _header(word, next(words, ""))
            if not _UNWANTED.fullmatch(header.partition(":")[0].strip()):
                draft.headers.append(header)
        elif word in ("-X", "--request"):
            method = next(words, "").upper()
        elif word in _BODY:
            body = next(words, "")
        elif word.startswith(("http://", "https://")):
            draft.url = draft.url or word
    if not draft.url:
        raise ValueError("The command has no URL that starts with http:// or https://")
    if not body.lstrip().startswith(("{", "[")):
        raise ValueError('The command must have its JSON in it, as in -d \'{"message": "Hello"}\'')
    sent = read_json(body)
    if isinstance(sent, dict) and "jsonrpc" in sent:
        draft.protocol = Protocol.A2A
    elif isinstance(sent, dict) and "/chat/completions" in draft.url:
        draft.protocol = Protocol.OPENAI
        further = {n: it for n, it in sent.items() if n not in ("model", "messages", "stream")}
        draft.options = {"model": sent.get("model"), "stream": sent.get("stream"), "body": further}
    else:
        draft.options = {"method": method, "body": _templated("", sent, _MAX_DEPTH)}
    return draft


def _header(option: str, value: str) -> str:
    if option in ("-u", "--user"):
        return f"Authorization: Basic {base64.b64encode(value.encode(errors='replace')).decode()}"
    return f"Cookie: {value}" if option in ("-b", "--cookie") else value


def _words(text: str) -> list[str]:
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(f"The command is over {_MAX_CHARACTERS:,} characters")
    try:
        words = shlex.split(re.sub(r"[\\^`][ \t]*\r?\n", " ", text.translate(_QUOTES)))
    except ValueError:
        raise ValueError("A quote in the command is never closed") from None
    if not {"curl", "curl.exe"}.intersection(words[:2]):
        raise ValueError("Paste a whole command, starting with curl")
    split = [(word, _OPTION.fullmatch(word)) for word in words]
    return [it for word, joined in split for it in (joined.groups() if joined else [word]) if it]


def _templated(name: str, value: Any, depth: int) -> Any:
    """`value`, with a placeholder in each field whose name says what it is for."""
    if not depth:
        raise ValueError("The command's JSON is nested too deeply")
    plain = re.sub(r"[^a-z]", "", name.lower())
    if isinstance(value, dict):
        return {inner: _templated(inner, it, depth - 1) for inner, it in value.items()}
    if isinstance(value, list):
        guess = {"messages": "{{messages}}", "history": "{{history}}"}.get(plain)
        return guess or [_templated(name, it, depth - 1) for it in value]
    guesses = (it for it, names in _GUESSES.items() if re.fullmatch(names, plain))
    return next(guesses, value) if isinstance(value, str) else value
