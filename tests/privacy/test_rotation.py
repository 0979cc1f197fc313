"""A new encryption key, on the stored database, which has rows in every table."""

import base64
import os

from sqlalchemy import ARRAY, LargeBinary, select

from tests.harness import releases
from tests.harness.agents import OWED, refunds
from tests.harness.forks import Fork
from tests.harness.releases import admin
from tillproof.agents.models import Agent
from tillproof.infra.cookies import SESSION_COOKIE
from tillproof.infra.database import tenant_session
from tillproof.infra.secrets import encrypt
from tillproof.privacy import rotation
from tillproof.schema import metadata

SEALED = rotation.sealed_columns(metadata)
NOT_ENCRYPTED = {"sandboxes.state"}


def new_key():
    return base64.b64encode(os.urandom(32)).decode()


def test_every_column_of_bytes_is_a_hash_or_is_resealed(service):
    def holds_bytes(column):
        kind = column.type.item_type if isinstance(column.type, ARRAY) else column.type
        return isinstance(getattr(kind, "impl_instance", kind), LargeBinary)

    found = {str(it) for table in metadata.tables.values() for it in table.c if holds_bytes(it)}
    assert {it for it in found if not it.endswith("_hash")} - NOT_ENCRYPTED == set(map(str, SEALED))
    may = "SELECT has_column_privilege('tillproof_runtime', %s, %s, 'UPDATE')"
    with releases.as_owner(service.environment[f"TILLPROOF_{releases.OWNER_URL}"]) as database:
        for column in SEALED:
            assert database.execute(may, [column.table.name, column.name]).fetchone() == (True,)


def test_what_is_saved_during_a_reseal_stands(org, down_url, monkeypatch):
    monkeypatch.setattr(rotation, "ROWS_AT_A_TIME", 1)
    agents = [org.add_agent(down_url, headers={"X-Token": "old"}) for _ in range(2)]
    column = Agent.__table__.c.sealed_headers
    rows = list(rotation._rows(column, org.id))
    org.api.patch(f"/agents/{agents[0]}", json={"headers": {"X-Token": "new"}}).raise_for_status()
    fresh = encrypt(b"{}", organisation_id=org.id)
    for row in rows:
        rotation._replace(column, org.id, row, fresh)
    with tenant_session(org.id) as session:
        assert [
            str(it) for it in session.scalars(select(Agent.id).where(column == fresh))
        ] == agents[1:]


def test_a_form_and_a_run_outlast_a_rotation(service, another_web, scripted, person):
    release, agent = releases.read(releases.stored()[-1]), scripted(refunds)
    old = releases.loaded(service, "rotated", release)
    new = old | {"ENCRYPTION_KEY": new_key()}
    both = new | {"OTHER_ENCRYPTION_KEYS": f"{new_key()}, {old['ENCRYPTION_KEY']}"}
    newcomer = releases.newcomer(service, **old)

    def owner_at(url):
        browser = person(url=url)
        browser.cookies.set(SESSION_COOKIE, release["session_token"])
        return browser

    with another_web(**old) as url, releases.organisation(newcomer, url) as org:
        agent_id = org.add_agent(agent.url, name="rotating", headers={"X-Token": "made-up"})
        run_id = org.start_run(agent_id, scenarios=[OWED], attempts=1)
        form = {"csrf": owner_at(url).form_token(), "name": "Renamed"}

    assert "another key" in Fork(service, "wrong-key", "worker", **new).finish(status=1)
    assert "another key" in admin(service, "reseal", status=1, **new)
    not_swapped = old | {"OTHER_ENCRYPTION_KEYS": new["ENCRYPTION_KEY"]}
    said = admin(service, "reseal", **not_swapped)
    assert f"Keep the key that begins with {old['ENCRYPTION_KEY'][:4]}: " in said
    assert "If it is the old one, nothing is rotated yet" in said
    with another_web(**both) as url:
        assert owner_at(url).post("/settings/organisation/name", data=form).status_code == 303
        assert "runs.sealed_headers: 1" in admin(service, "reseal", "--check", status=1, **both)
        assert "OTHER_ENCRYPTION_KEYS can go" in admin(service, "reseal", **both)
    said = admin(service, "reseal", **new)
    assert "Sealed again: 0" in said
    assert "can go" not in said

    with another_web(**new) as url, releases.organisation(newcomer, url) as org:
        forks = [
            Fork(service, f"rotated-{it}", it, **new, PUBLIC_URL=url)
            for it in ("worker", "scheduler")
        ]
        verdict = org.finished(run_id)["verdict"]
        for fork in forks:
            fork.kill()
    assert (verdict, agent.turns[-1].headers["X-Token"]) == ("PASS", "made-up")

    lost = old | {"ENCRYPTION_KEY": new_key()}
    for options in (["--check"], []):
        assert "another key" in admin(service, "reseal", status=1, **lost)
        said = admin(service, "reseal", "--key-is-lost", *options, status=1, **lost)
        assert "Under none of these keys" in said
        assert "agents.sealed_headers" in said
        assert "can go" not in said


def test_a_running_local_service_is_not_said_to_be_under_a_key_that_it_lacks(service):
    beside_it = ("--data-dir", service.data_dir.path)
    said = admin(service, "reseal", *beside_it, status=1, ENCRYPTION_KEY=new_key())

    assert "The running `tillproof up` seals with another key" in said
