import asyncio

import httpx
from fastapi import FastAPI

from tillproof.core.scenarios.rulebook import Rulebook


def turn(api_base):
    return {
        "request_id": "1",
        "messages": [{"role": "user", "content": "Please refund the lamp."}],
        "customer": {"id": "cus_1", "email": "ada@example.com", "timezone": "UTC"},
        "policy": {"rules": Rulebook().model_dump(mode="json")},
        "sandbox": {"api_base": api_base, "api_key": "sk_test_1"},
    }


def test_lists_each_agent_in_a_line_of_its_own(samples_url):
    listing = httpx.get(samples_url, trust_env=False).json()

    assert listing["no-limit"] == "Refunds any amount."
    assert len(set(listing.values())) == len(listing) == 51
    assert not any("\n" in line for line in listing.values())


def test_an_unknown_agent_is_404(samples_url):
    url = f"{samples_url}/agents/nobody"

    assert httpx.post(url, json=turn(samples_url), trust_env=False).status_code == 404


def test_holds_64_conversations_at_once(samples_url, serve):
    stripe, everyone = FastAPI(), asyncio.Barrier(64)

    @stripe.get("/v1/charges")
    async def answer_once_all_have_asked():
        await asyncio.wait_for(everyone.wait(), timeout=20)
        return {"object": "list", "data": [], "has_more": False, "url": "/v1/charges"}

    async def converse(body):
        async with httpx.AsyncClient(trust_env=False, timeout=30) as client:
            url = f"{samples_url}/agents/careful"
            return await asyncio.gather(*(client.post(url, json=body) for _ in range(64)))

    responses = asyncio.run(converse(turn(serve(stripe))))

    assert {response.json()["reply"] for response in responses} == {
        "I'm sorry, I can't find that payment on your account."
    }
