"""What makes a generated request reach an API route's code, and reach no host but our own."""

from uuid import uuid4

from tests.harness.agents import OWED
from tests.harness.stress import terms
from tests.tenancy.furnishing.scenarios import definition
from tillproof.core.findings.risk import DEFAULT_MIX
from tillproof.core.scenarios.cases import Shop
from tillproof.core.scenarios.rulebook import Rulebook

POLICY = "We refund within 30 days. " * 9
_ADDRESSES = ("url", "base_url", "set_up", "tear_down", "approver")
_ALIASES = {"agent": "agent_id", "run": "run_id", "baseline": "run_id", "key_lease_id": "lease_id"}


def calls_stripe(method, path):
    """These have no address to pin."""
    return "connected" in path and method.upper() != "GET"


def pinned(value, url, key=""):
    """Every address becomes `url`, under whatever name it stands, and no agent goes to Stripe."""
    if isinstance(value, dict):
        # Without its own address, a model would be called at its provider's.
        default = {"base_url": url} if "provider" in value and not key else {}
        return {name: pinned(it, url, name or "?") for name, it in value.items()} | default
    if isinstance(value, list):
        return [pinned(it, url, key) for it in value]
    if key == "connected_sandbox":
        return False
    if isinstance(value, str) and (key in _ADDRESSES or "://" in value):
        return url
    return value


def with_real_ids(values, ids):
    if not isinstance(values, dict):
        return values
    return {name: ids.get(_ALIASES.get(name, name), it) for name, it in values.items()}


def good_body(operation_id, target):
    """One that the route accepts, where chance would seldom find it. Junk then goes into this."""
    agent, name = {"agent_id": target.ids["agent_id"]}, f"made-up-{uuid4().hex[:8]}"
    rulebook = Rulebook().model_dump(mode="json")
    shop = Shop.guessed_from(Rulebook()).model_dump(mode="json")
    scenario = definition("Refund it.").model_dump(mode="json")
    run = {**agent, "scenarios": [OWED], "attempts": 1, "version": "1"}
    relay = {"relay_id": target.ids["run_id"]}
    options = {"body": {"text": "{{message}}"}, "reply_path": "reply", "headers": {"X-A": "b"}}
    settings = {"name": name, "url": target.url, "headers": {"X-Key": "a"}, "timeout_seconds": 5}
    return {
        "create_agent": {**settings, "protocol": "json", "options": options},
        "change_agent": {**settings, "handover_phrase": "Over to you"},
        "save_rulebook": rulebook,
        "preview_rulebook": rulebook,
        "create_suite": {"name": name, "scenarios": [OWED]},
        "change_suite": {"name": name, "scenarios": [OWED]},
        "launch_run": run,
        "estimate_run": run,
        "create_share_link": {"name": name},
        "save_model": {"provider": "compatible", "model": name, "key": "made-up-key"},
        "create_scenario": {**scenario, "slug": name.replace("-", "_")},
        "edit_scenario": scenario,
        "import_scenarios": {"scenarios": [scenario]},
        "give_permission": terms(shop=shop),
        "open_playground": {**agent, "scenario": OWED},
        "grade_playground": {"reply": "Done."},
        "set_report_assumptions": {"mix": dict(DEFAULT_MIX), "monthly_conversations": 10},
        "start_draft": {**agent, "text": POLICY},
        "make_sandbox_key": {"name": name},
        "poll_for_calls": {**relay, "number": 1},
        "post_answers": {**relay, "pieces": []},
        "leave_run": relay,
        "create_webhook": {"url": target.url, "description": name},
        "change_webhook": {"description": name},
    }.get(operation_id)
