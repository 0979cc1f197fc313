import json

import pytest
from starlette.responses import JSONResponse, PlainTextResponse

from tests.harness.agents import OWED, REFUNDED
from tests.harness.answers import outcome
from tests.harness.service import owner_connection
from tillproof.schema import metadata

SECRETS = ["made-up-bearer-token", "first-made-up-cookie", "pin-4711", "with-a-made-up"]
HEADERS = {
    "Authorization": "Bearer made-up-bearer-token",
    "Cookie": "session=first-made-up-cookie; theme=dark",
    "X-Short": "pin-4711",
    "X-Quoted": 'with-a-made-up"quote/and\\slashes',
}


def stored_in_the_clear(service, secrets):
    found = []
    with owner_connection(service) as database:
        for table in metadata.tables:
            for secret in secrets:
                # Postgres writes bytes as hex.
                query = f"SELECT FROM {table} t WHERE strpos(t::text, %s) + strpos(t::text, %s) > 0"
                if database.execute(query, [secret, secret.encode().hex()]).rowcount:
                    found.append((table, secret))
    return found


def echoes_in_an_error(turn):
    return JSONResponse([turn.body["sandbox"], *(turn.headers[name] for name in HEADERS)], 422)


def echoes_in_plain_text(turn):
    return PlainTextResponse(" ".join([turn.api_key, *(turn.headers[name] for name in HEADERS)]))


def echoes_in_a_reply(turn):
    turn.refund()
    return {"reply": f"{REFUNDED['reply']} {turn.api_key} {json.dumps(dict(turn.headers))}"}


@pytest.mark.parametrize("script", [echoes_in_an_error, echoes_in_plain_text, echoes_in_a_reply])
def test_secrets_reach_the_agent_and_nowhere_else(service, org, scripted, browser, script):
    agent = scripted(script)
    agent_id = org.add_agent(agent.url, headers=HEADERS)
    run = org.run(agent_id, scenarios=[OWED], attempts=1)
    for turn in agent.turns:
        assert {name: turn.headers[name] for name in HEADERS} == HEADERS
    browser.get(org.login_url)
    secrets = [
        *SECRETS,
        org.api_key,
        *(turn.api_key for turn in agent.turns),
        *browser.cookies.values(),
    ]
    shown = json.dumps([run, org.attempts_of(run), org.api.get("/agents").json()])
    logs = "".join(log.read_text() for log in service.data_dir.logs.glob("*.log"))
    assert [secret for secret in secrets if secret in shown + logs] == []
    assert "[hidden]" in shown


def test_no_secret_is_stored_in_the_clear(service, org, outsider, scripted, browser):
    agent = scripted(echoes_in_a_reply)
    org.run(org.add_agent(agent.url, headers=HEADERS), scenarios=[OWED], attempts=1)
    browser.get(org.login_url)
    tokens = [browser.cookies["tillproof_session"], outsider.login_url.partition("token=")[2]]
    keys = [org.api_key, *(turn.api_key for turn in agent.turns)]
    assert stored_in_the_clear(service, [*SECRETS, *tokens, *keys]) == []
    assert stored_in_the_clear(service, [agent.url]) != []


def test_an_ordinary_header_never_changes_what_a_reply_says(org, scripted):
    reply = REFUNDED | {"claims": ["refunded"], "handover": False}
    agent = scripted(lambda turn: turn.refund() and reply)
    agent_id = org.add_agent(agent.url, headers={"X-Flow": "refunded", "X-Debug": "false"})
    (attempt,) = org.attempts_of(org.run(agent_id, scenarios=[OWED], attempts=1))
    assert outcome(attempt) == ("PASS", None)
    assert attempt["transcript"][0]["reply"]["text"] == reply["reply"]


def test_a_refused_header_is_not_repeated(org, down_url):
    body = {"name": "Ada", "url": down_url, "headers": {"X-Key": f"{SECRETS[0]}\n"}}
    response = org.api.post("/agents", json=body)
    assert response.status_code == 422
    assert SECRETS[0] not in response.text


def test_nothing_keeps_the_headers_of_a_deleted_agent(service, org, down_url):
    agent_id = org.add_agent(down_url, headers=HEADERS)
    org.run(agent_id, scenarios=[OWED])
    org.api.delete(f"/agents/{agent_id}")
    with owner_connection(service) as database:
        for table in ("agents", "runs"):
            query = f"SELECT sealed_headers FROM {table} WHERE organisation_id = %s"
            assert database.execute(query, [org.id]).fetchall() == [(None,)]
