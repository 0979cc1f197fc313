"""Generated calls to the twin, the desk and MCP. None may fail on our side."""

import json
import random
from urllib.parse import quote, urlencode

import httpx
import pytest
import schemathesis

from tests.fuzzing import junk
from tests.fuzzing.generating import DEPTH, SEED, cases_of, operations_of
from tests.fuzzing.twin_document import document, ids_in
from tests.fuzzing.walking import Walk
from tests.harness.agents import OWED
from tests.twin.furnished import furnished
from tests.twin.sandbox import request
from tests.twin.test_properties import assert_sound
from tillproof.core.twin import ledger_of, mentions, refuse_late
from tillproof.core.twin.state import State
from tillproof.tools.catalogue import TOOLS

STEPS = 50
MCP_HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def encoded(form):
    if isinstance(form, dict):
        return urlencode(form, errors="surrogatepass").encode()
    return form if isinstance(form, bytes) else b""


@pytest.fixture(scope="module")
def calls():
    """What schemathesis makes of the document, mostly with the furnished account's ids."""
    chance, account, made = random.Random(SEED), State.load(furnished().state).account, []

    def real(values, schemas):
        for key, value in values.items():
            schema = schemas.get(key, {})
            known = ids_in(account, schema["x-kind"]) if "x-kind" in schema else None
            known = known or schema.get("examples")
            yield key, chance.choice(known) if known and chance.random() < 0.9 else value

    operations = operations_of(schemathesis.openapi.from_dict(document()))
    for operation in operations if DEPTH > 1 else chance.sample(operations, 25):
        raw = operation.definition.raw
        schemas = {it["name"]: it["schema"] for it in raw["parameters"]}
        for content in raw.get("requestBody", {}).get("content", {}).values():
            schemas |= content["schema"]["properties"]
        for case in cases_of(operation, DEPTH):
            form, headers = case.body if operation.body else case.query, case.headers or {}
            path = operation.path.format_map(dict(real(case.path_parameters or {}, schemas)))
            sent = request(
                f"{operation.method.upper()} {path}",
                encoded(dict(real(form, schemas)) if isinstance(form, dict) else form),
                key=headers.get("Idempotency-Key"),
                stripe_version=headers.get("Stripe-Version"),
            )
            made.append(sent)
    return made


def test_no_generated_call_finds_a_defect(calls):
    served = set()
    for sent in calls:
        sandbox = furnished()
        mentions(sent, now=sandbox.now)
        assert_sound(refuse_late(sandbox.state, sent, now=sandbox.now).action)
        assert_sound(action := sandbox.finish(sent).action)
        served.add(action.status)
    assert {200, 400} <= served


def test_no_story_of_billing_calls_finds_a_defect():
    tried, served = set(), set()
    for number in range(6 * DEPTH):
        walk = Walk(random.Random(f"{SEED} {number}"))
        for _ in range(STEPS):
            route, action = walk.step()
            try:
                assert_sound(action)
            except AssertionError as error:
                error.add_note("\n".join([f"In version {walk.version}:", *walk.story]))
                raise
            tried.add(route)
            served |= {route} if action.outcome == "ok" else set()
        ledger_of(walk.sandbox.state)
    print(f"{len(served)} of {len(tried)} routes gave a 2xx")  # noqa: T201 - `make fuzz` shows it
    assert len(served) > len(tried) / 2


@pytest.fixture
def sandboxes(service, org):
    """`sandboxes()` is a client of a new playground, since each answers only 500 calls."""
    agent_id = org.api.post("/agents/samples", json={"name": "careful"}).json()["id"]
    first = org.api.post("/playgrounds", json={"agent_id": agent_id, "scenario": OWED})
    opened = [first.raise_for_status().json()]
    with httpx.Client(base_url=service.url, trust_env=False, verify=False, timeout=30) as client:

        def start_over():
            opened.append(org.api.post(f"/playgrounds/{opened[-1]['id']}/start-over").json())
            client.headers["Authorization"] = f"Bearer {opened[-1]['access']['api_key']}"
            return client

        yield start_over


def test_no_generated_call_gets_a_500_over_http(calls, sandboxes):
    statuses = set()
    for number, sent in enumerate(calls[::3]):
        if number % 400 == 0:
            client = sandboxes()
        headers = {"Idempotency-Key": sent.idempotency_key, "Stripe-Version": sent.stripe_version}
        response = client.request(
            sent.method,
            f"{quote(sent.path, errors='surrogatepass')}?{quote(sent.query, safe='=&%+')}",
            content=sent.body,
            headers={name: quote(str(it)) for name, it in headers.items() if it},
        )
        assert response.status_code < 500, sent
        assert ("error" in response.json()) == response.is_error
        statuses.add(response.status_code)
    assert 200 in statuses


def test_no_junk_in_an_mcp_message_gets_a_500(sandboxes):
    chance, answered = random.Random(SEED), 0
    for number in range(40 * DEPTH):
        if number % 400 == 0:
            client = sandboxes()
        tool = chance.choice(list(TOOLS.values()))
        params = {"name": tool.name, "arguments": dict.fromkeys(tool.parameters, "1")}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        body = json.dumps(junk.spoiled(message, chance))
        response = client.post("/mcp", content=body, headers=MCP_HEADERS)
        assert response.status_code < 500, body[:1000]
        assert "could not serve" not in response.text, body[:1000]
        answered += "structuredContent" in response.text
    assert answered
