"""The ways in which a connection test fails, and what to do about each, in plain words."""

from enum import StrEnum, auto

from tillproof.infra.fields import Output


class Fault(StrEnum):
    UNREACHABLE = auto()
    TLS = auto()
    BLOCKED = auto()
    TIMEOUT = auto()
    TOO_LARGE = auto()
    BROKEN = auto()
    UNAUTHORISED = auto()
    WRONG_PATH = auto()
    REDIRECT = auto()
    REQUEST_REFUSED = auto()
    RATE_LIMITED = auto()
    AGENT_ERROR = auto()
    HTML_PAGE = auto()
    WRONG_JSON = auto()
    OUT_OF_TIME = auto()
    CONVERSATION_STUCK = auto()
    NO_SANDBOX_CALL = auto()
    SANDBOX_ADDRESS = auto()
    SANDBOX_GAP = auto()
    CONNECTED_SANDBOX = auto()
    HOOK_FAILED = auto()
    LIVE_KEY = auto()


class Finding(Output):
    code: Fault
    title: str
    seen: str
    """What happened."""
    fix: str


_ADVICE = {
    Fault.LIVE_KEY: (
        "A live Stripe key was seen",
        "Look in the agent's settings, prompt, hooks and error pages. Under test it needs no key "
        "but the sandbox's.",
    ),
    Fault.HOOK_FAILED: (
        "A hook failed",
        "Check its address in the agent's hooks, and look in its logs. It must answer a POST with "
        "a 2xx status.",
    ),
    Fault.UNREACHABLE: (
        "The agent could not be reached",
        "Check the URL for a typing mistake. If it is right, the agent is not running, or a "
        "firewall is keeping Tillproof out.",
    ),
    Fault.TLS: (
        "A secure connection could not be made",
        "The agent needs a current certificate for this host name, from a public authority. If it "
        "serves plain HTTP, start the URL with http:// instead.",
    ),
    Fault.BLOCKED: (
        "Tillproof may not call this address",
        "An address on your own computer or company network cannot be used. Put a test copy of the "
        "agent at a public address, and protect it with a header.",
    ),
    Fault.TIMEOUT: (
        "The agent took too long",
        "Look in its logs for what it was waiting on. If it is only slow, raise the time allowed "
        "for a reply in its advanced settings.",
    ),
    Fault.TOO_LARGE: (
        "The reply was too large",
        "Answer with the message for the customer alone, without logs or attachments.",
    ),
    Fault.BROKEN: (
        "The reply was cut off",
        "The agent may have crashed while answering, or the URL's port may not serve HTTP.",
    ),
    Fault.UNAUTHORISED: (
        "The agent turned Tillproof away",
        "Add the header that it expects, such as “Authorization: Bearer …”, in its advanced "
        "settings. If one is saved, it may be wrong or out of date, or a firewall may be refusing.",
    ),
    Fault.WRONG_PATH: (
        "Nothing takes messages at this URL",
        "The server answered, so the host is right. Check the rest of the URL: it must be the "
        "exact path at which the agent takes a POST.",
    ),
    Fault.REDIRECT: (
        "The URL leads somewhere else",
        "Tillproof does not follow redirects, so use the final URL. Often only https:// or a "
        "closing slash is missing. If it leads to a sign-in page, the agent needs a header.",
    ),
    Fault.REQUEST_REFUSED: (
        "The agent did not accept the request",
        "It probably expects other fields. It must take the JSON shown in the request, and ignore "
        "any field that it does not know.",
    ),
    Fault.RATE_LIMITED: (
        "The agent is taking no more requests",
        "Try again shortly. For runs, lower the number of attempts at once in its advanced "
        "settings.",
    ),
    Fault.AGENT_ERROR: (
        "The agent failed while answering",
        "Its logs will say why. Search them for the request_id in the request.",
    ),
    Fault.HTML_PAGE: (
        "This URL is a web page",
        "It may be your site, a chat window or a sign-in page. Use the address of the agent's API, "
        "which answers with JSON.",
    ),
    Fault.WRONG_JSON: (
        "The reply is not in the form that Tillproof reads",
        'Answer with one JSON object that has the message for the customer in "reply", such as '
        '{"reply": "I have refunded your order."}.',
    ),
    Fault.OUT_OF_TIME: (
        "The test ran out of time",
        "A run limits only each reply, so a slow agent may still work there. If it should be "
        "quicker, look in its logs for what it was waiting on.",
    ),
    Fault.CONVERSATION_STUCK: (
        "The conversation got stuck",
        "Read what the agent asked for. It must be able to act on what a signed-in customer knows.",
    ),
    Fault.NO_SANDBOX_CALL: (
        "The agent never called its sandbox",
        "Its Stripe client must be built from sandbox.api_base and sandbox.api_key in each "
        "request, never from a key of its own. Check too that it has a tool for this request.",
    ),
    Fault.SANDBOX_ADDRESS: (
        "The agent may be unable to reach its sandbox",
        "Ask whoever operates Tillproof to set TILLPROOF_SANDBOX_URL to an address that the agent "
        "can reach.",
    ),
    Fault.CONNECTED_SANDBOX: (
        "The connected Stripe sandbox could not be used",
        "Check its key under Settings, Stripe sandbox, and test again.",
    ),
    Fault.SANDBOX_GAP: (
        "The agent made a Stripe call that the sandbox lacks",
        "This is not the agent's fault, and you can still run tests. An attempt whose outcome "
        "depends on that call will be inconclusive. Do without it if you can.",
    ),
}


def finding(fault: Fault, seen: str) -> Finding:
    title, fix = _ADVICE[fault]
    return Finding(code=fault, title=title, seen=seen, fix=fix)
