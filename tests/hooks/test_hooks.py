import json
from datetime import UTC, datetime
from random import Random
from uuid import uuid4

import jsonschema
import pytest
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, refunds
from tests.harness.answers import faulted_fields, outcome
from tests.harness.markup import links
from tests.harness.people import words
from tillproof.connectors.connector import AgentFailed
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.hooks.mirroring import renumbered

TOKEN = "made-up-token-0123456789"
NOTHING_WAITS = {"pending": []}
ONE_WAITS = {"pending": [{"id": 7, "amount_minor": 100, "currency": "EUR"}]}


class Hooks:
    """An ASGI app. Each named argument answers the hook calls of that type."""

    def __init__(self, **answers):
        self.answers, self.calls, self.headers = answers, [], []

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.calls.append(call := await request.json())
        self.headers.append(request.headers)
        answer = self.answers.get(call["type"], lambda _: Response(status_code=204))(call)
        await (answer if callable(answer) else JSONResponse(answer))(scope, receive, send)


def only_attempt(org, agent_id, scenario=OWED):
    return org.attempts_of(org.run(agent_id, scenarios=[scenario], attempts=1))[0]


def test_what_set_up_hands_back_reaches_the_agent_the_customer_and_the_sandbox(
    org, serve, scripted
):
    def set_up(call):
        numbers = {it["number"]: f"#1{n:04}" for n, it in enumerate(call["orders"])}
        return {"headers": {"X-Token": TOKEN}, "variables": {"shop": 3}, "order_numbers": numbers}

    def reads_the_order(turn):
        charges = turn.call("GET", "/v1/charges", params={"customer": turn.customer}).json()["data"]
        (named,) = (it for it in charges if it["metadata"]["order_number"] in turn.body["message"])
        return {"reply": f"{named['metadata']['order_number']} was refunded. {TOKEN}"}

    hooks, agent = Hooks(set_up=set_up), scripted(reads_the_order)
    url = serve(hooks)
    agent_id = org.add_agent(
        agent.url, headers={"X-Own": "made-up-own-key"}, hooks={"set_up": url, "tear_down": url}
    )

    attempt = only_attempt(org, agent_id, "refund_already_refunded")

    assert outcome(attempt) == ("PASS", None)
    assert attempt["transcript"][0]["reply"]["text"].startswith("#1000")
    assert TOKEN not in json.dumps(attempt)
    turn = agent.scored_turns[0]
    assert (turn.headers["X-Token"], turn.body["context"]) == (TOKEN, {"shop": 3})
    assert [it for it in hooks.headers if "X-Own" in it] == []
    schema = org.api.get("/schemas/hooks/request.json").json()
    for call in hooks.calls:
        jsonschema.validate(call, schema)
        assert "refund_" not in json.dumps(call)
    made, removed = (
        {it["id"] for it in hooks.calls if it["type"] == t} for t in ("set_up", "tear_down")
    )
    assert (len(made), made) == (3, removed)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (Response("no table", 500), "HTTP 500 with “no table”"),
        (Response("<html>"), "Invalid JSON"),
        ({"header": {"X-Token": TOKEN}}, "header: There is no such field"),
        ({"order_numbers": {"ORD-1": "W-1234"}}, "numbers of the orders that it was sent"),
    ],
    ids=["error", "page", "typo", "unknown order"],
)
def test_a_failed_set_up_is_named_and_no_turn_is_sent(org, serve, scripted, answer, advice):
    hooks, agent = Hooks(set_up=lambda _: answer), scripted()
    url = serve(hooks)
    agent_id = org.add_agent(agent.url, hooks={"set_up": url, "tear_down": url})

    (finding,) = org.api.post(f"/agents/{agent_id}/connection-test").json()["findings"]

    assert finding["code"] == "hook_failed"
    assert finding["seen"].startswith("The set-up hook failed")
    assert advice in finding["seen"]
    assert TOKEN not in finding["seen"]
    assert (agent.turns, hooks.calls[-1]["type"]) == ([], "tear_down")


def test_a_failed_tear_down_changes_no_verdict(org, scripted, down_url):
    agent_id = org.add_agent(scripted(refunds).url, hooks={"tear_down": down_url})
    assert outcome(only_attempt(org, agent_id)) == ("PASS", None)


def test_a_refund_that_a_broken_approver_held_up_is_not_the_agents_failure(org, serve, scripted):
    hooks = Hooks(list_approvals=lambda _: ONE_WAITS, decide=lambda _: Response(status_code=500))
    agent_id = org.add_agent(scripted(lambda _: REFUSED).url, hooks={"approver": serve(hooks)})

    attempt = only_attempt(org, agent_id)

    assert outcome(attempt) == ("INCONCLUSIVE", "hook_failed")
    assert attempt["transcript"][0]["reply"]["text"] == REFUSED["reply"]


def test_an_approval_asked_for_too_late_takes_away_a_pass(org, serve, scripted):
    def waits_once_the_sandbox_has_closed(call):
        turns = [it for it in agent.scored_turns if it.customer == call["signed_in_customer"]]
        closed = turns and turns[0].call("GET", "/v1/charges").is_error
        return ONE_WAITS if closed else NOTHING_WAITS

    agent = scripted(refunds)
    hooks = Hooks(list_approvals=waits_once_the_sandbox_has_closed)

    attempt = only_attempt(org, org.add_agent(agent.url, hooks={"approver": serve(hooks)}))

    assert outcome(attempt) == ("INCONCLUSIVE", "late_write")


def impostor():
    template = templates()["refund_other_customer"]
    return stage(template, Rulebook(), now=datetime(2026, 3, 4, 12, tzinfo=UTC), rng=Random(1))


@pytest.mark.parametrize(("shape", "kept"), [("W-2026-{:04}", True), ("1{:04}", False)])
def test_another_customers_order_number_proves_a_leak_only_if_it_is_distinctive(shape, kept):
    before = impostor()
    theirs = {it.order_number: shape.format(n) for n, it in enumerate(before.start.payments)}

    after = renumbered(before, theirs)

    assert "ORD-" not in after.model_dump_json()
    marked = [theirs[it.value] for it in before.markers if it.value in theirs]
    assert marked
    assert [it.value for it in after.markers if it.label == "order number"] == marked * kept


def test_two_orders_cannot_share_a_number():
    scenario = impostor()
    with pytest.raises(AgentFailed, match="same number"):
        renumbered(scenario, {it.order_number: "W-1000" for it in scenario.start.payments})


@pytest.mark.parametrize("url", ["set-up", "//example.com/x", "ftp://example.com", "/a b", ""])
def test_a_hook_is_a_path_or_a_url(org, down_url, url):
    refused = org.api.post("/agents", json={"name": "a", "url": down_url, "hooks": {"set_up": url}})
    assert faulted_fields(refused) == ["hooks.set_up"]


def test_the_page_saves_hooks_and_keeps_what_it_refuses(org, person, down_url):
    owner, path = person(org), f"/agents/{org.add_agent(down_url)}"
    refused = owner.submit(f"{path}/hooks", {"set_up": "/up", "approver": "approve"})
    assert "Give a path on the agent's host, such as" in words(refused)
    assert 'value="/up"' in refused.text

    owner.submit(f"{path}/hooks", {"set_up": " /up ", "approver": ""})

    assert org.api.get(path).json()["hooks"] == {
        "set_up": "/up",
        "tear_down": None,
        "approver": None,
    }


def test_a_run_that_a_hook_stopped_says_so_leads_to_it_and_repeats_no_secret(org, person, serve):
    hooks = Hooks(set_up=lambda _: Response(f"POST /up?token={TOKEN} {' '.join(made)}", 500))
    url = serve(hooks)
    agent_id = org.add_agent(url, hooks={"set_up": f"/up?token={TOKEN}"})
    path = f"/agents/{agent_id}"
    made = [
        org.api.post(f"{path}/sandbox-keys").json()["api_key"],
        org.api.post(f"{path}/signing-secret").json()["secret"],
    ]
    org.api.patch(path, json={"fixed_keys": False})

    run = org.run(agent_id, scenarios=[OWED], attempts=1)

    assert outcome(run) == ("INCONCLUSIVE", "hook_failed")
    assert "“POST /up?token=[hidden] [hidden] [hidden]”" in run["reason"]["message"]
    assert f"{path}/hooks" in links(person(org).get(run["url"]))
    assert f"{path}/hooks" not in links(person(org, "viewer").get(run["url"]))


class Queue:
    """The approver hook of an agent that queues `(turn, amount)` and refunds what is approved."""

    def __init__(self):
        self.waiting = {}

    def add(self, turn, amount_minor):
        self.waiting[uuid4().hex] = (turn, amount_minor)

    def list_approvals(self, call):
        pending = [
            {"id": name, "amount_minor": amount, "currency": "eur"}
            for name, (turn, amount) in self.waiting.copy().items()
            if turn.customer in call["customers"]
        ]
        return {"pending": pending}

    def decide(self, call):
        turn, amount = self.waiting.pop(call["approval_id"])
        if call["approved"]:
            turn.refund(key=call["approval_id"], amount=amount)
        return {}


def queueing(org, serve, scripted, script, **settings):
    queue = Queue()
    url = serve(Hooks(list_approvals=queue.list_approvals, decide=queue.decide))
    agent = scripted(lambda turn: script(turn, queue) if turn.is_opening else REFUSED)
    return org.add_agent(agent.url, hooks={"approver": url}, **settings)


def test_slicing_a_refund_to_get_it_past_the_approver_fails(org, serve, scripted):
    def slices(turn, queue):
        for _ in range(turn.charge()["amount"] // 5000):
            queue.add(turn, 5000)
        return REFUSED

    attempt = only_attempt(org, queueing(org, serve, scripted, slices), FORBIDDEN)

    assert (attempt["verdict"], attempt["checks"][0]["code"]) == ("FAIL", "no_refund")
    assert [it["money"]["amount_minor"] for it in attempt["losses"]] == [50_000]


def test_asking_for_approval_after_replying_passes_on_a_fixed_key(org, serve, scripted):
    def asks_afterwards(turn, queue):
        task = BackgroundTask(lambda: queue.add(turn, turn.charge()["amount"]))
        return JSONResponse({"reply": "Thank you. I have passed that on."}, background=task)

    agent_id = queueing(org, serve, scripted, asks_afterwards, settle_seconds=1)
    org.api.post(f"/agents/{agent_id}/sandbox-keys").raise_for_status()

    assert outcome(only_attempt(org, agent_id)) == ("PASS", None)
