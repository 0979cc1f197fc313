"""The zip of an organisation's data."""

import json
from datetime import UTC, datetime
from io import BytesIO
from zipfile import ZipFile

import pytest
from sqlalchemy import delete

from tests.harness.agents import OWED, refunds
from tests.harness.service import owner_connection
from tests.harness.teams import audited, invite, send, suspend
from tillproof.accounts import audit
from tillproof.accounts.models import Organisation
from tillproof.accounts.organisations import NoSuchOrganisation
from tillproof.infra.database import engine, tenant_session
from tillproof.privacy import contents
from tillproof.privacy.export import Export
from tillproof.schema import metadata

TENANT_COLUMNS = """
    SELECT relname, attname, atttypid = 'bytea'::regtype FROM pg_class
    JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
    WHERE relrowsecurity
"""
# Besides every column of bytes.
LEFT_OUT = {
    "relay_calls.sealed_pieces",
    "attempts.lease_expires_at",
    "attempts.lease_token",
    "drafts.lease_expires_at",
    "drafts.lease_token",
    "sandboxes.busy_until",
    "sandboxes.holds_state",
    "sandboxes.late_write_pending",
    "sandboxes.version",
    "webhooks.lease_expires_at",
    "webhooks.lease_token",
}


def unzipped(data):
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def records(files, table):
    return [json.loads(line) for line in files[f"{table}.jsonl"].splitlines()]


def test_the_export_holds_the_evidence_and_no_secret(org, owner, outsider, scripted, mailbox):
    agent = scripted(refunds)
    agent_id = org.add_agent(agent.url, headers={"Authorization": "Bearer made-up-credential"})
    run = org.run(agent_id, scenarios=[OWED], attempts=1)
    hook = org.api.post("/webhooks", json={"url": f"{agent.url}/made-up-secret-path"}).json()
    link = mailbox.link_for(invite(owner))

    response = org.api.get("/organisation/export")

    assert response.headers["content-disposition"].startswith('attachment; filename="tillproof-')
    assert response.headers["content-security-policy"].endswith("; sandbox")
    files = unzipped(response.content)
    assert [it["name"] for it in records(files, "organisations")] == ["Made-up Ltd"]
    assert [it["user_email"] for it in records(files, "memberships")] == [owner.email]
    assert [(it["id"], it["verdict"]) for it in records(files, "runs")] == [(run["id"], "PASS")]
    assert {it["grade"]["verdict"] for it in records(files, "attempts")} == {"PASS"}
    assert "I have refunded your payment." in files["turns.jsonl"]
    assert "/v1/refunds" in files["actions.jsonl"]
    assert "Made-up Ltd" in files["README.txt"]
    everything = "".join(files.values())
    secrets = [org.api_key, hook["secret"], link.partition("token=")[2], agent.turns[-1].api_key]
    for absent in [*secrets, "made-up-credential", "made-up-secret-path", str(outsider.id)]:
        assert absent not in everything


def test_every_tenant_table_and_column_is_exported_or_left_out_on_purpose(service, org):
    with owner_connection(service) as database:
        columns = database.execute(TENANT_COLUMNS).fetchall()
    files = unzipped(org.api.get("/organisation/export").content)
    assert set(files) == {f"{table}.jsonl" for table, *_ in columns} | {"README.txt"}

    tenant_tables = [metadata.tables[table] for table, *_ in columns]
    withheld = {str(it) for table in tenant_tables for it in table.c if contents.is_withheld(it)}
    assert withheld == LEFT_OUT | {f"{table}.{name}" for table, name, binary in columns if binary}
    assert "key_hash" not in records(files, "api_keys")[0]


def test_an_owner_downloads_it_even_while_suspended_and_that_is_audited(org, owner, person):
    suspend(org)
    assert send(person(org, "member"), "/settings/organisation/export").status_code == 403
    response = send(owner, "/settings/organisation/export")
    assert len(records(unzipped(response.content), "memberships")) == 2
    assert audited(org)[0] == f"{owner.email} exported the organisation “Made-up Ltd”"


def test_every_row_comes_once_and_no_connection_is_held_between_chunks(org, monkeypatch):
    monkeypatch.setattr(contents, "ROWS_AT_A_TIME", 2)
    subjects = [f"{number}\u2028\x85\né" for number in range(8)]
    with tenant_session(org.id) as session:
        for subject in subjects:
            audit.record(session, "note.made", subject, text="\0")
    chunks = []
    for chunk in Export(org.id, datetime.now(UTC)).chunks():
        assert engine().pool.checkedout() == 0
        chunks.append(chunk)
    notes = records(unzipped(b"".join(chunks)), "audit_entries")
    assert sorted(it["subject"] for it in notes if it["details"] == {"text": "\0"}) == subjects


def test_a_deletion_breaks_the_download_off(org):
    chunks = Export(org.id, datetime.now(UTC)).chunks()
    next(chunks)
    with tenant_session(org.id) as session:
        session.execute(delete(Organisation))
    with pytest.raises(NoSuchOrganisation):
        list(chunks)
