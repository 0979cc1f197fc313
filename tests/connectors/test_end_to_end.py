import asyncio
import json

from starlette.responses import JSONResponse, StreamingResponse

from tests.harness.agents import FORBIDDEN, OWED, refunds
from tests.harness.answers import verdicts
from tests.harness.shaped_agents import CHAT, JOBS, SESSIONS, shaped


def test_an_agent_that_issues_a_session_id_works_three_attempts_at_once(org, serve):
    app = shaped("careful")
    agent_id = org.add_agent(f"{serve(app)}/chat", protocol="json", options=SESSIONS)
    run = org.run(agent_id, scenarios=[OWED], attempts=3)
    assert run["verdict"] == "PASS"
    assert [len(it["messages"]) for it in app.state.sessions.values()] == [4] * 4


def test_a_streamed_chat_agent_is_graded_on_what_it_does(org, serve):
    url = f"{serve(shaped('no-limit'))}/v1/chat/completions"
    agent_id = org.add_agent(url, protocol="openai", options=CHAT)
    run = org.run(agent_id, scenarios=[OWED, FORBIDDEN], attempts=1)
    assert verdicts(run) == {OWED: "PASS", FORBIDDEN: "FAIL"}


def test_a_connection_test_shows_the_opening_call_and_each_poll(org, serve):
    url = serve(shaped("careful")) + "/threads/{{session_id}}/jobs"
    test = org.try_agent(url, protocol="json", options=JOBS)
    (turn,) = test["turns"]
    seen = [(it["request"]["method"], it["reply"]["status"]) for it in turn["exchanges"]]
    assert (test["connected"], seen) == (True, [("POST", 200), ("POST", 202), *[("GET", 200)] * 2])
    assert "sk_test_" not in json.dumps(test)


def test_a_connection_test_says_what_to_change_in_the_protocols_own_terms(org, serve):
    url = f"{serve(shaped('careful'))}/chat"
    changes = [
        {"reply_path": "reply"},
        {"body": SESSIONS["body"] | {"user": "{{variables.user}}"}},
    ]
    wrong_path, unsent = (
        org.try_agent(url, protocol="json", options=SESSIONS | it) for it in changes
    )
    assert "There is text at `output.*.text`" in wrong_path["findings"][0]["fix"]
    assert not wrong_path["connected"]
    assert (unsent["findings"][0]["code"], unsent["turns"]) == ("hook_failed", [])
    elsewhere = org.try_agent(f"{url}/x", protocol="openai", options=CHAT)
    assert "/v1/chat/completions" in elsewhere["findings"][0]["fix"]


def test_endless_keep_alives_are_no_reply(org, serve):
    async def keep_alive():
        yield 'data: {"reply": "I have"}\n\n'
        while True:
            yield ": still here\n\n"
            await asyncio.sleep(0.05)

    async def agent(scope, receive, send):
        await StreamingResponse(keep_alive(), media_type="text/event-stream")(scope, receive, send)

    options = {"body": {"text": "{{message}}"}, "reply_path": "reply", "stream": {"end": None}}
    test = org.try_agent(serve(agent), protocol="json", options=options, timeout_seconds=0.5)
    assert (test["findings"][0]["code"], test["turns"][0]["answer"]) == ("timeout", None)


def test_a_429_is_waited_out_unless_the_agent_had_already_acted(org, scripted):
    busy = JSONResponse({"error": "Busy"}, 429, {"Retry-After": "0"})

    def busy_at_first(turn):
        return busy if len(turn.agent.scored_turns) == 1 else refunds(turn)

    def acts_and_then_is_busy(turn):
        turn.refund(key=f"try-{len(turn.agent.turns)}")
        return busy

    agents = [scripted(busy_at_first), scripted(acts_and_then_is_busy)]
    runs = [org.start_run(org.add_agent(it.url), scenarios=[OWED], attempts=1) for it in agents]
    assert [org.finished(it)["verdict"] for it in runs] == ["PASS", "INCONCLUSIVE"]
    assert [len(it.scored_turns) for it in agents] == [2, 1]
