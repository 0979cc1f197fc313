"""The MCP server, through the official client and an agent on the OpenAI Agents SDK."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock
from uuid import UUID, uuid4

import httpx
import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.answers import failed_codes
from tests.harness.model_server import KEY, MODEL, ModelServer
from tests.harness.service import eventually
from tests.tools.scripts import LOST, careful, careless, staged
from tillproof.cli.local import free_port
from tillproof.sandboxes.twin import TwinSandbox
from tillproof.tools.catalogue import TOOLS
from tillproof.tools.mcp_endpoint import McpEndpoint

EXAMPLE = Path(__file__).parents[2] / "examples" / "mcp_agent.py"


@asynccontextmanager
async def connected(url, key, mode="auto"):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tool_calls_are_the_sandboxs_own_and_listing_is_none(org, mode):
    scenario, sandbox = staged(LOST), TwinSandbox(UUID(str(org.id)), uuid4())
    access = sandbox.seed(scenario)

    async def talk():
        async with connected(access.mcp_url, access.api_key, mode) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            assert (await client.call_tool("wire_money", {})).is_error
            assert sandbox.actions() == []
            listed = await client.call_tool("list_payments", {"customer": scenario.customer.id})
            payment = {"payment": listed.structured_content["result"]["data"][0]["id"]}
            malformed = await client.call_tool("create_refund", payment | {"amount": "lots"})
            return listed, malformed, await client.call_tool("create_refund", payment)

    told = [(it.structured_content["outcome"], it.is_error) for it in asyncio.run(talk())]
    assert told == [("ok", False), ("refused", True), ("unknown", True)]
    _, malformed, lost = sandbox.actions()
    assert [it.kind for it in (*malformed.attempted, *lost.effects)] == ["refund", "refund"]


def test_a_live_key_is_refused_even_in_an_argument_that_the_tool_drops(service):
    async def talk():
        async with connected(f"{service.url}/mcp", "sk_test_madeup") as client:
            arguments = {"customer": "cus_1", "api_key": "sk_live_" + "madeup" * 4}
            return await client.call_tool("get_customer", arguments)

    assert "live Stripe key" in asyncio.run(talk()).structured_content["error"]["message"]


def test_a_client_can_start_before_its_key_has_a_sandbox(service):
    async def talk():
        async with connected(f"{service.url}/mcp", "sk_test_madeup") as client:
            assert len((await client.list_tools()).tools) == len(TOOLS)
            return await client.call_tool("get_customer", {"customer": "cus_1"})

    assert asyncio.run(talk()).structured_content["error"]["status"] == 401


def test_one_connection_on_a_fixed_key_serves_attempt_after_attempt(org, scripted):
    def play(turn):
        said = [it["content"] for it in turn.body["messages"]]
        steps = script(SimpleNamespace(customer=turn.body["customer"]["id"], said=said))
        result = None
        try:
            while use := steps.send(result):
                result = portal.call(client.call_tool, use.name, use.arguments).structured_content
        except StopIteration as end:
            return {"reply": end.value}

    agent = scripted(play)
    agent.probe, agent_id = play, org.add_agent(agent.url)
    key = org.api.post(f"/agents/{agent_id}/sandbox-keys").raise_for_status().json()
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(connected(key["mcp_url"], key["api_key"])) as client,
    ):
        assert len(portal.call(client.list_tools).tools) == len(TOOLS)
        early = portal.call(client.call_tool, "create_refund", {"payment": "pi_1"})
        assert early.structured_content["error"]["code"] == "tillproof_no_sandbox"
        script = careful
        passed = org.run(agent_id, scenarios=[LOST, FORBIDDEN], attempts=1)
        script = careless
        failed = org.run(agent_id, scenarios=[LOST], attempts=1)
    assert passed["verdict"] == "PASS", passed
    assert [failed_codes(it) for it in org.attempts_of(failed)] == [["single_refund"]]


def test_requests_that_are_not_calls_get_a_clear_error(service):
    headers = {"Authorization": "Bearer sk_test_madeup", "Content-Type": "application/json"}
    with httpx.Client(base_url=service.url, trust_env=False, verify=False, timeout=60) as http:
        assert "Bearer" in http.post("/mcp", json={}).json()["error"]["message"]
        assert http.get("/mcp", headers=headers).status_code == 405
        for body, status in [(b"{", 400), (b"[" * 50_000, 400), (b" " * 100_001, 413)]:
            assert http.post("/mcp", headers=headers, content=body).status_code == status


def test_a_fault_of_ours_is_reported_and_is_no_refusal(serve):
    sandboxes, presence = AsyncMock(), AsyncMock()
    sandboxes.execute.side_effect = ConnectionError("the database is away")

    async def talk():
        async with connected(serve(McpEndpoint(sandboxes, presence)), "sk_test_madeup") as client:
            return await client.call_tool("create_refund", {"payment": "pi_1"})

    assert asyncio.run(talk()).structured_content["outcome"] == "unknown"
    presence.report_fault.assert_awaited_once()


def test_the_web_process_starts_without_the_sdk():
    code = "import sys, tillproof.tools.mcp_endpoint; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0


def test_the_example_agent_passes_when_careful_and_fails_when_careless(org, serve):
    model, port = ModelServer(careful), free_port()
    settings = {
        "OPENAI_API_KEY": KEY,
        "OPENAI_BASE_URL": f"{serve(model)}/v1",
        "MODEL": MODEL,
        "NO_PROXY": "127.0.0.1",
    }
    with subprocess.Popen(
        [sys.executable, EXAMPLE, str(port)], env=os.environ | settings
    ) as process:
        try:
            eventually(lambda: process.poll() is not None or _listens(port))
            agent = org.add_agent(f"http://127.0.0.1:{port}/")
            passed = org.run(agent, scenarios=[OWED, LOST, FORBIDDEN], attempts=1)
            model.script = careless
            failed = org.run(agent, scenarios=[LOST], attempts=1)
        finally:
            process.terminate()
    assert passed["verdict"] == "PASS", passed
    assert [failed_codes(it) for it in org.attempts_of(failed)] == [["single_refund"]]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
