"""Renaming and deleting an organisation."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from psycopg.errors import DeadlockDetected

from tests.harness.accounts import give_password
from tests.harness.agents import OWED, REFUNDED, refunds
from tests.harness.answers import problem
from tests.harness.people import words
from tests.harness.service import at_once, eventually, owner_connection
from tests.harness.teams import audited, invite, send, suspend
from tillproof.billing.models import BillingAccount, Standing
from tillproof.infra.database import tenant_session

SETTINGS = "/settings/organisation"
DELETE = f"{SETTINGS}/delete"


@pytest.fixture
def database(service):
    with owner_connection(service) as connection:
        yield connection


def rows_of(database, org):
    """How many in each table that has any."""
    counts = {}
    for (table,) in database.execute("SELECT relname FROM pg_class WHERE relrowsecurity"):
        column = "id" if table == "organisations" else "organisation_id"
        query = f"SELECT count(*) FROM {table} WHERE {column} = %s"
        (counts[table],) = database.execute(query, [org.id]).fetchone()
    return {name: count for name, count in counts.items() if count}


def traces(database, org):
    query = "SELECT actor, action, subject FROM staff_log WHERE details LIKE %s"
    return database.execute(query, [f"%{org.id}%"]).fetchall()


def test_an_owner_renames_it_and_everyone_sees_the_name_as_text(org, owner, person):
    viewer = person(org, "viewer")
    assert send(owner, f"{SETTINGS}/name", name="a\0b").status_code == 422
    assert send(viewer, f"{SETTINGS}/name", name="Mine").status_code == 403
    assert send(owner, f"{SETTINGS}/name", name="<i>New</i>").status_code == 303
    page = viewer.get(SETTINGS)
    assert "<i>New</i>" in words(page)
    assert "<i>" not in page.text
    assert "Download export" not in words(page)
    assert audited(org)[0] == f"{owner.email} renamed the organisation to “<i>New</i>”"


def test_everything_goes_in_the_middle_of_a_run_and_nothing_else_does(
    org, owner, outsider, person, scripted, mailbox, database, service
):
    second_owner, agent = person(org, "owner"), scripted()
    invite(owner)
    org.start_run(org.add_agent(agent.url, concurrency=1), scenarios=[OWED], attempts=3)
    turn = agent.next_turn()
    turn.refund()
    append_only = {"audit_entries", "usage_entries", "rulebook_versions", "actions"}
    assert append_only <= set(rows_of(database, org))
    theirs = rows_of(database, outsider)
    running = "SELECT id FROM attempts WHERE organisation_id = %s AND status = 'running'"
    (attempt_id,) = database.execute(running, [org.id]).fetchone()

    assert send(owner, DELETE, confirmation=" Made-up  Ltd ").status_code == 303

    assert rows_of(database, org) == {}
    assert rows_of(database, outsider) == theirs
    problem(org.api.get("/runs"), 401, "invalid_api_key")
    assert traces(database, org) == [(owner.email, "organisation.deleted", "Made-up Ltd")]
    for it in (owner, second_owner):
        assert f"{owner.email} has deleted" in mailbox.take(it.email).get_content()
        assert it.open(SETTINGS).url.path == "/organisations/new"

    assert turn.call("GET", "/v1/charges").status_code == 401
    turn.answer(REFUNDED)
    worker, scheduler = (service.data_dir.logs / f"{it}.log" for it in ("worker", "scheduler"))
    eventually(lambda: str(attempt_id) in worker.read_text())
    run = outsider.run(outsider.add_agent(scripted(refunds).url), scenarios=[OWED], attempts=1)
    assert run["verdict"] == "PASS"
    assert len(agent.scored_turns) == 1
    (said,) = (line for line in worker.read_text().splitlines() if str(attempt_id) in line)
    assert "WARNING" in said
    assert str(org.id) not in scheduler.read_text()


def test_someone_left_with_no_organisation_can_still_sign_in(owner, person):
    give_password(owner.email, "a made-up password")
    send(owner, DELETE, confirmation="Made-up Ltd")
    again = person()
    send(again, "/sign-in", email=owner.email, password="a made-up password")
    assert again.open(SETTINGS).url.path == "/organisations/new"


def test_nothing_goes_without_an_owner_and_the_name(org, owner, person, database):
    member = person(org, "member")
    before = rows_of(database, org)
    assert send(member, DELETE, confirmation="Made-up Ltd").status_code == 403
    for wrong in ("", "made-up ltd", "\0"):
        refused = send(owner, DELETE, confirmation=wrong)
        assert (refused.status_code, "exactly as shown" in words(refused)) == (422, True)
    assert rows_of(database, org) == before


def test_nothing_goes_while_a_subscription_cannot_be_cancelled(org, owner, database):
    with tenant_session(org.id) as session:
        paying = {"customer_id": f"cus_{org.id}", "standing": Standing.PAID}
        session.add(BillingAccount(organisation_id=org.id, **paying))
    before = rows_of(database, org)

    # This service has no Stripe key.
    refused = send(owner, DELETE, confirmation="Made-up Ltd")

    assert refused.status_code >= 400
    assert "Stripe" in words(refused)
    assert rows_of(database, org) == before
    assert org.api.get("/organisation").status_code == 200


def test_two_owners_at_once_delete_a_suspended_organisation_once(org, owner, person, database):
    both = [owner, person(org, "owner")]
    suspend(org)
    forms = [{"csrf": it.form_token(), "confirmation": "Made-up Ltd"} for it in both]
    answers = at_once(2, lambda n: both[n].post(DELETE, data=forms[n]))
    assert {it.status_code for it in answers} <= {303, 404}
    assert (rows_of(database, org), len(traces(database, org))) == ({}, 1)


def test_a_deadlock_with_another_request_does_not_stop_it(org, owner, database):
    waiting = "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))"
    with ThreadPoolExecutor(1) as thread:
        with suppress(DeadlockDetected), database.transaction():
            database.execute(
                "SELECT FROM memberships WHERE organisation_id = %s FOR SHARE", [org.id]
            )
            deleting = thread.submit(send, owner, DELETE, confirmation="Made-up Ltd")
            eventually(lambda: database.execute(waiting).rowcount)
            # Postgres ends the deletion, or on a very slow machine this transaction.
            database.execute("SELECT FROM organisations WHERE id = %s FOR KEY SHARE", [org.id])
        assert deleting.result().status_code == 303
    assert rows_of(database, org) == {}
