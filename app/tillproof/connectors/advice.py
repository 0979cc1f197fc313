"""Where what to do about a finding depends on how the agent is connected."""

from collections.abc import Mapping, Sequence

from tillproof.agents.models import Protocol
from tillproof.agents.schemas import AgentSettings
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.findings import Fault, Finding

_LOGS = "Its reply, below, or its logs will say why."
_OWN_KEY = "never from a key of its own. Check too that it has a tool for this request."
_FIXED_KEYS = (
    "Its Stripe client must use the sandbox's address and one of this agent's fixed keys, in "
    "place of its own. Check too that it has a tool for this request."
)
_CONNECTED = (
    "Only a write shows in a connected Stripe sandbox, so it must carry out this request. Check "
    "that its own Stripe key is for that same sandbox, and that it has a tool for the request."
)
_FIXES: Mapping[Protocol, Mapping[Fault, str]] = {
    Protocol.JSON: {
        Fault.AGENT_ERROR: _LOGS,
        Fault.REQUEST_REFUSED: "Compare the request below with one that works, and change the "
        "body or headers in the agent's settings. Its reply may name the field.",
        Fault.NO_SANDBOX_CALL: "Send it {{sandbox.api_base}} and {{sandbox.api_key}} in the body "
        "or a header, and have it build its Stripe client from them. If it cannot take a key with "
        "each message, give it fixed keys.",
    },
    Protocol.OPENAI: {
        Fault.AGENT_ERROR: _LOGS,
        Fault.WRONG_PATH: "Give the whole URL, which usually ends in /v1/chat/completions. Some "
        "servers also answer 404 to a model that they do not have.",
        Fault.REQUEST_REFUSED: "Check the model's name and any further fields. Its reply may say "
        "which it did not accept.",
        Fault.NO_SANDBOX_CALL: "Its Stripe client must be built from the headers "
        f"X-Tillproof-Sandbox-Api-Base and X-Tillproof-Sandbox-Api-Key, {_OWN_KEY}",
    },
    Protocol.A2A: {
        Fault.AGENT_ERROR: _LOGS,
        Fault.WRONG_PATH: "Give the address of the agent's card, or of its JSON-RPC endpoint.",
        Fault.REQUEST_REFUSED: "Check that the URL is its JSON-RPC endpoint, and choose the "
        "version of A2A that it speaks.",
        Fault.NO_SANDBOX_CALL: "Its Stripe client must be built from sandbox.api_base and "
        f"sandbox.api_key in each message's metadata, {_OWN_KEY}",
    },
    Protocol.PROMPT: {
        Fault.AGENT_ERROR: "The provider's reply, below, may say why. Try again shortly.",
        Fault.UNAUTHORISED: "The provider did not accept the key. Save a current one.",
        Fault.WRONG_PATH: "Check the model's name, and the provider's address.",
        Fault.REQUEST_REFUSED: "Check the model's name, and that the model can call tools.",
        Fault.WRONG_JSON: "Check the provider's address, and that the model can call tools.",
        Fault.RATE_LIMITED: "Check the key's quota with the provider, and try again shortly.",
        Fault.NO_SANDBOX_CALL: "The model used none of its tools. Check that the prompt lets it "
        "act, and that the model can call tools.",
    },
}


def suited(
    findings: Sequence[Finding], agent: AgentSettings, failure: AgentFailed | None
) -> list[Finding]:
    """A fix that came with the failure itself is the most exact, and stays."""
    fixes = dict(_FIXES.get(agent.protocol, {}))
    if agent.protocol is Protocol.PROMPT:
        # Its tools run here, so the sandbox's address does not matter.
        findings = [it for it in findings if it.code is not Fault.SANDBOX_ADDRESS]
    elif agent.connected_sandbox:
        findings = [it for it in findings if it.code is not Fault.SANDBOX_ADDRESS]
        fixes[Fault.NO_SANDBOX_CALL] = _CONNECTED
    elif agent.fixed_keys:
        fixes[Fault.NO_SANDBOX_CALL] = _FIXED_KEYS
    return [
        it
        if failure and it.fix == failure.fix
        else it.model_copy(update={"fix": fixes.get(it.code, it.fix)})
        for it in findings
    ]
