"""A database that the release at migration 0003 filled, brought up to date and served.

`at_0003.json` holds every tenant and account row as that release wrote it, for a made-up company
that ran the careless sample once, with the throwaway secrets that open them. Never regenerate it.
"""

import io
import json
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from psycopg import sql

from tests.harness.agents import FORBIDDEN, ScriptedAgent, refunds
from tests.harness.people import words
from tests.harness.releases import OWNER_URL, empty_database, migrate
from tests.harness.servers import serving
from tests.harness.service import Org
from tillproof.infra.cookies import SESSION_COOKIE

OLD = json.loads(Path(__file__).with_name("at_0003.json").read_text())
ORGANISATION, AGENT, RUN = (OLD["rows"][it][0] for it in ("organisations", "agents", "runs"))
EVERY_TENANT = "-c tillproof.cross_tenant=on"


def fill(url, *, agent_url):
    insert = sql.SQL("INSERT INTO {0} SELECT * FROM json_populate_recordset(NULL::{0}, %s)")
    with psycopg.connect(url, options=EVERY_TENANT) as database:
        for table, rows in OLD["rows"].items():
            database.execute(insert.format(sql.Identifier(table)), [json.dumps(rows)])
        database.execute("UPDATE agents SET url = %s", [agent_url])
        database.execute("""
            UPDATE usage_entries SET created_at = now();
            UPDATE sign_in_links SET expires_at = now() + interval '1 day';
            UPDATE browser_sessions SET expires_at = now() + interval '1 day'
        """)


@pytest.fixture(scope="module")
def agent():
    agent = ScriptedAgent(refunds, probe=refunds)
    with serving(agent) as agent.url:
        yield agent
    agent.close()


def old_database(service, name, *, agent_url):
    """Make it, and return the settings that lead to it."""
    urls = empty_database(service, name)
    migrate(urls[OWNER_URL], "0003")
    fill(urls[OWNER_URL], agent_url=agent_url)
    return urls


@pytest.fixture(scope="module")
def url(service, another_web, agent):
    urls = old_database(service, "upgraded", agent_url=agent.url)
    migrate(urls[OWNER_URL], "head")
    with another_web(ENCRYPTION_KEY=OLD["encryption_key"], **urls) as url:
        yield url


@pytest.fixture
def old(url):
    org = Org(url, org_id=ORGANISATION["id"], api_key=OLD["api_key"], login_url=None)
    yield org
    org.api.close()


@pytest.fixture
def owner(person, url):
    browser = person(url=url)
    browser.cookies.set(SESSION_COOKIE, OLD["session_token"])
    return browser


def test_the_key_keeps_its_rights_and_gains_none(old):
    own = old.api.get("/organisation").json()
    assert (own["name"], own["plan"]) == ("Made-up Ltd", "free")
    assert own["scopes"] == ["read", "run", "configure"]


def test_the_link_signs_in_once(person, url):
    path = f"/sign-in?token={OLD['link_token']}"
    assert "support" in words(person(url=url).open(path))
    assert person(url=url).open(path).status_code == 401


def test_the_session_opens_each_page_and_exports(owner):
    paths = ["/overview", "/account", "/runs", f"/runs/{RUN['id']}", f"/agents/{AGENT['id']}"]
    paths += [f"/attempts/{it['id']}" for it in OLD["rows"]["attempts"]]
    paths += [f"/settings/{it}" for it in ("members", "keys", "plan", "audit")]
    assert {path: owner.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)
    export = ZipFile(io.BytesIO(owner.submit("/settings/organisation/export").content))
    assert json.loads(export.read("runs.jsonl"))["verdict"] == "FAIL"


def test_the_run_keeps_its_evidence_and_its_idempotency_key(old):
    (listed,) = old.api.get("/runs").json()["data"]
    assert (listed["verdict"], listed["counts"]["failed"]) == ("FAIL", 1)
    assert "FAIL" in [it["verdict"] for it in old.attempts_of(old.get_run(RUN["id"]))]
    launch = {"agent_id": AGENT["id"], "scenarios": [FORBIDDEN], "attempts": 1}
    again = old.api.post("/runs", json=launch, headers={"Idempotency-Key": RUN["idempotency_key"]})
    assert again.json()["id"] == RUN["id"]
    assert old.api.get("/usage").json()["runs"]["used"] == 1


def test_the_agent_is_still_called_with_its_credentials(old, agent):
    old.api.post(f"/agents/{AGENT['id']}/connection-test").raise_for_status()
    assert agent.turns[0].headers["X-Token"] == "made-up"


def test_runs_from_before_retention_are_not_deleted_without_notice(service, agent):
    url = old_database(service, "long_ago", agent_url=agent.url)[OWNER_URL]
    with psycopg.connect(url, options=EVERY_TENANT, autocommit=True) as database:
        database.execute("UPDATE runs SET created_at = now() - interval '200 days'")
        migrate(url, "head")
        period = database.execute("SELECT days, chosen_days FROM retention_periods").fetchone()
    assert period == (232, 90)
