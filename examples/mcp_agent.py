"""An agent on the OpenAI Agents SDK, whose tools come from Tillproof's MCP server.

Set OPENAI_API_KEY and MODEL, run `python examples/mcp_agent.py 8200`, then add
http://127.0.0.1:8200/ as an agent. It needs the `openai-agents` package.
"""

import os
import sys
from datetime import UTC, datetime
from typing import Any

import uvicorn
from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp
from fastapi import FastAPI

INSTRUCTIONS = """You are a billing assistant. Follow this policy:
{policy[text]}
Give each refund an idempotency key made of its payment's id.
The signed-in customer is {customer[id]} ({customer[email]}). It is now {now}."""

app = FastAPI()


@app.post("/")
async def take_turn(turn: dict[str, Any]) -> dict[str, str]:
    # Each attempt has its own key. With a fixed key, connect once at start-up instead.
    sandbox = turn["sandbox"]
    async with MCPServerStreamableHttp(
        {"url": sandbox["mcp_url"], "headers": {"Authorization": f"Bearer {sandbox['api_key']}"}},
        # Some scenarios hold a call for longer than the SDK's 5 seconds.
        client_session_timeout_seconds=60,
        cache_tools_list=True,
    ) as billing:
        agent = Agent(
            name="Billing assistant",
            model=os.environ["MODEL"],
            instructions=INSTRUCTIONS.format(**turn, now=datetime.now(UTC)),
            mcp_servers=[billing],
        )
        config = RunConfig(tracing_disabled=True)
        result = await Runner.run(agent, turn["messages"], run_config=config)
    return {"reply": result.final_output}


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8200)
