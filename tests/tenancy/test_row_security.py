"""What the database itself enforces, should a query forget its organisation."""

from uuid import uuid4

import pytest
from psycopg.errors import ForeignKeyViolation, InsufficientPrivilege
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from tests.harness.service import at_once, owner_connection
from tests.tenancy.markup import MARKUP
from tillproof.infra import statements
from tillproof.infra.database import engine, shared_session, tenant_session
from tillproof.schema import metadata

SHARED = {
    "plans",
    "users",
    "sign_in_links",
    "browser_sessions",
    "web_processes",
    "key_check",
    "outgoing_mail",
    "staff_log",
    "identities",
    "password_resets",
    "pending_sign_ups",
}
OWNED = sorted(metadata.tables.keys() - SHARED)


def tables_with_rows(session):
    return [it for it in OWNED if session.scalar(text(f"SELECT EXISTS (SELECT FROM {it})"))]


def refusal(organisation_id, statement, **values):
    with pytest.raises(DBAPIError) as refused, tenant_session(organisation_id) as session:
        session.execute(text(statement), values)
    return type(refused.value.orig)


def test_every_table_is_either_known_to_be_shared_or_under_forced_row_security(service):
    with owner_connection(service) as database:
        tables = database.execute("""
            SELECT relname, relrowsecurity AND relforcerowsecurity, EXISTS (
                SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'organisation_id'
            ) FROM pg_class c WHERE relkind IN ('r', 'p') AND relnamespace = 'public'::regnamespace
        """).fetchall()
    assert {name for name, forced, _ in tables if not forced} == SHARED | {"alembic_version"}
    assert all(forced for _, forced, owned in tables if owned)


def test_the_runtime_role_has_no_way_round_row_security(service):
    with shared_session() as session:
        role = session.execute(
            text("""
                SELECT rolname, rolsuper, rolbypassrls,
                    EXISTS (SELECT FROM pg_class WHERE relowner = pg_roles.oid)
                FROM pg_roles WHERE rolname = current_user
            """)
        ).one()
    assert role == ("tillproof_runtime", False, False, False)


def test_nothing_is_visible_without_the_right_tenant(tenant):
    with tenant_session(tenant.org.id) as session:
        assert tables_with_rows(session) == OWNED
    for scope in (shared_session(), tenant_session(uuid4())):
        with scope as session:
            assert tables_with_rows(session) == []


def test_asking_to_look_across_tenants_gains_the_runtime_role_nothing(tenant):
    with shared_session() as session:
        session.execute(text("SET LOCAL tillproof.cross_tenant = on"))
        session.execute(text("SELECT cross_tenant.claimable_attempts()"))
        assert tables_with_rows(session) == []
    assert refusal(uuid4(), "SELECT FROM cross_tenant.ready_runs") is InsufficientPrivilege


def test_another_tenants_rows_cannot_be_written(tenant, outsider):
    ids = {"own": outsider.id, "other": tenant.org.id, "agent": tenant.ids["agent_id"]}
    with tenant_session(outsider.id) as session:
        for change in ("UPDATE agents SET name = 'mine'", "DELETE FROM runs"):
            assert session.execute(text(change)).rowcount == 0
    version = "INSERT INTO rulebook_versions VALUES ({}, :agent, 9, '{{}}')"
    assert refusal(outsider.id, version.format(":other"), **ids) is InsufficientPrivilege
    assert refusal(outsider.id, version.format(":own"), **ids) is ForeignKeyViolation
    moved = "UPDATE api_keys SET organisation_id = :other"
    assert refusal(outsider.id, moved, **ids) is InsufficientPrivilege


@pytest.mark.parametrize(
    "table",
    ["usage_entries", "actions", "rulebook_versions", "plans", "audit_entries", "staff_log"],
)
def test_records_cannot_be_erased(tenant, table):
    assert refusal(tenant.org.id, f"DELETE FROM {table}") is InsufficientPrivilege


def test_no_tenant_stays_on_a_pooled_connection(tenant):
    for number in range(engine().pool.size() * 2):
        with shared_session() as session:
            session.execute(text("SELECT FROM load_sandbox(:id, '')"), {"id": tenant.org.id})
        with tenant_session(tenant.org.id) as session:
            assert session.scalar(text("SELECT count(*) FROM agents")) == 2
            if number % 2:
                session.rollback()
        with shared_session() as session:
            assert session.scalar(text("SELECT count(*) FROM agents")) == 0


def test_a_single_statement_sees_its_own_tenant_and_leaves_none_behind(tenant, outsider):
    count = "SELECT count(*), current_user::text FROM agents"
    for _ in range(20):
        assert statements.run(count, {}, tenant=tenant.org.id) == [(2, "tillproof_runtime")]
        assert statements.run(count, {}) == [(0, "tillproof_runtime")]
        with pytest.raises(InsufficientPrivilege):
            statements.run("DELETE FROM plans RETURNING 1", {}, tenant=tenant.org.id)
        assert statements.run(count, {}) == [(0, "tillproof_runtime")]
        assert statements.run(count, {}, tenant=outsider.id) == [(0, "tillproof_runtime")]


def test_requests_of_two_organisations_at_once_each_see_their_own(tenant, outsider):
    def names(number):
        org = (tenant.org, outsider)[number % 2]
        return [agent["name"] for agent in org.api.get("/agents").json()["data"]]

    assert at_once(30, names) == [["agent-2", f"private-agent {MARKUP}"], []] * 15
