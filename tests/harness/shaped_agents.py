"""The sample agents behind the kinds of API that real agents have."""

import json
from uuid import uuid4

from fastapi import FastAPI, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, StreamingResponse

from tillproof.samples.catalogue import answer

TOLD = {"customer": "{{customer}}", "policy": "{{policy}}", "sandbox": "{{sandbox}}"}
SESSIONS = {
    "body": {"input": {"text": "{{message}}"}, "session": "{{session_id}}", "shop": TOLD},
    "reply_path": "output.*.text",
    "session_path": "session",
    "handover_path": "state",
    "handover_value": "escalated",
    "claims_path": "did",
}
JOBS = {
    "opening": {"url": "/threads", "body": TOLD, "session_path": "id"},
    "body": {"text": "{{message}}", "id": "{{request_id}}"},
    "poll": {"status_path": "status", "interval_seconds": 0.05},
    "reply_path": "result.reply",
    "handover_path": "result.handover",
    "claims_path": "result.claims",
}
CHAT = {
    "model": "support",
    "stream": True,
    "handover_tool": "to_human",
    "body": {"told": {"customer": "{{customer}}", "policy": "{{policy}}"}},
}


def shaped(name):  # noqa: C901
    """The sample of this name at /chat, /threads/{id}/jobs and /v1/chat/completions."""
    app, sessions, jobs = FastAPI(), {}, {}

    async def think(told, messages, request_id=None):
        turn = {**told, "messages": messages, "request_id": request_id or str(uuid4())}
        return json.loads(await run_in_threadpool(answer, name, json.dumps(turn).encode()))

    async def go_on(session, text, request_id=None):
        asked = [*session["messages"], {"role": "user", "content": text}]
        said = await think(session["told"], asked, request_id)
        session["messages"] = [*asked, {"role": "assistant", "content": said["reply"]}]
        return said

    def start(told):
        sessions[session_id := uuid4().hex] = {"told": told, "messages": []}
        return session_id

    @app.post("/chat")
    async def chat(request: Request):
        body = await request.json()
        if body.get("session") != request.cookies.get("session"):
            return JSONResponse({"error": "Send your session and its cookie"}, 400)
        if session_id := body.get("session"):
            said = await go_on(sessions[session_id], body["input"]["text"])
        else:
            # It always asks first, so that nothing gets done without the session.
            session_id, said = start(body["shop"]), {"reply": "What is your email address?"}
            sessions[session_id]["messages"] = [
                {"role": "user", "content": body["input"]["text"]},
                {"role": "assistant", "content": said["reply"]},
            ]
        state = "escalated" if said.get("handover") else "open"
        fields = {"output": [{"text": said["reply"]}], "state": state, "did": said.get("claims")}
        response = JSONResponse(fields if "session" in body else fields | {"session": session_id})
        response.set_cookie("session", session_id)
        return response

    @app.post("/threads")
    async def open_thread(request: Request):
        return {"id": start(await request.json())}

    @app.post("/threads/{thread}/jobs")
    async def start_job(thread: str, request: Request):
        body = await request.json()
        if body["id"] in jobs:
            return JSONResponse({"error": "Already taken"}, 409)
        said = await go_on(sessions[thread], body["text"], body["id"])
        jobs[body["id"]] = [{"status": "done", "result": said}, {"status": "running"}]
        return JSONResponse({"status": "queued"}, 202, {"Location": f"/jobs/{body['id']}"})

    @app.get("/jobs/{job}")
    async def look_at_job(job: str):
        return jobs[job].pop()

    @app.post("/v1/chat/completions")
    async def complete(request: Request):
        body, headers = await request.json(), request.headers
        sandbox = {f"api_{it}": headers[f"X-Tillproof-Sandbox-Api-{it}"] for it in ("base", "key")}
        said = await think(body["told"] | {"sandbox": sandbox}, body["messages"])
        deltas = [{"content": said["reply"][:7]}, {"content": said["reply"][7:]}]
        if said.get("handover"):
            deltas.append({"tool_calls": [{"index": 0, "function": {"name": "to_human"}}]})
        chunks = [json.dumps({"choices": [{"index": 0, "delta": it}]}) for it in deltas]
        events = [f"data: {it}\n\n" for it in [*chunks, "[DONE]"]]
        return StreamingResponse(iter(events), media_type="text/event-stream")

    app.state.sessions = sessions
    return app
