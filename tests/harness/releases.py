"""A release's database, stored as text with the throwaway secrets that open it. All is made up."""

import json
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
from psycopg import sql
from sqlalchemy import NullPool, create_engine

from tests.harness.forks import Fork
from tests.harness.service import Org, superuser_connection
from tillproof.infra import migrations

FOLDER = Path(__file__).parents[1] / "upgrade"
OWNER_URL = "MIGRATION_DATABASE_URL"
_LOADED_AT = datetime.now(UTC)
_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"
_TIMES = """
    SELECT column_name FROM information_schema.columns
    WHERE table_name = %s AND data_type = 'timestamp with time zone'
"""


def stored():
    """Oldest first."""
    return sorted(FOLDER.glob("release_*.json"))


def read(path):
    return json.loads(path.read_text())


def migrate(url, revision):
    connect = partial(psycopg.connect, url)
    with create_engine("postgresql+psycopg://", creator=connect, poolclass=NullPool).begin() as it:
        migrations.upgrade(it, revision)


def as_owner(url):
    return psycopg.connect(url, autocommit=True, options="-c tillproof.cross_tenant=on")


def every_row(database):
    query = sql.SQL("SELECT to_json(t) FROM {} t ORDER BY t::text")
    return {
        name: [row for (row,) in database.execute(query.format(sql.Identifier(name)))]
        for (name,) in database.execute(_TABLES).fetchall()
    }


def empty_database(service, name):
    """Make one beside the service's, and return the settings that lead to it."""
    urls = {
        it: urlsplit(service.environment[f"TILLPROOF_{it}"])._replace(path=f"/{name}").geturl()
        for it in ("DATABASE_URL", OWNER_URL)
    }
    with superuser_connection(service) as cluster:
        cluster.execute(f"CREATE DATABASE {name} OWNER {urlsplit(urls[OWNER_URL]).username}")
    return urls


def loaded(service, name, release):
    """The release's database, migrated to head. Returns the settings that open it."""
    urls = empty_database(service, name)
    migrate(urls[OWNER_URL], release["revision"])
    with as_owner(urls[OWNER_URL]) as database:
        for table, rows in release["rows"].items():
            _fill(database, table, rows, release["stored_at"])
    migrate(urls[OWNER_URL], "head")
    # A queue of its own, or the service's worker would take its messages.
    redis = urlsplit(service.environment["TILLPROOF_REDIS_URL"])._replace(path="/7").geturl()
    return urls | {"REDIS_URL": redis, "ENCRYPTION_KEY": release["encryption_key"]}


def admin(stack, *arguments, status=0, **settings):
    """The output of `tillproof admin ARGUMENTS`."""
    return Fork(stack, f"admin-{uuid4()}", "admin", *arguments, **settings).finish(status=status)


def newcomer(stack, **settings):
    """Launch runs as this one: the stored organisation's agents, webhooks and model are gone."""
    return json.loads(admin(stack, "create-org", "New Ltd", "--owner=new@example.com", **settings))


@contextmanager
def organisation(credentials, url):
    """`credentials` is a release, or a newcomer."""
    org = Org(url, org_id=None, api_key=credentials["api_key"], login_url=None)
    with closing(org.api):
        yield org


def _fill(database, name, rows, stored_at):
    """As if it had been stored just now, so that nothing in it has expired or fallen due."""
    table, columns = sql.Identifier(name), sql.SQL(", ").join(map(sql.Identifier, rows[0]))
    insert = sql.SQL("""
        INSERT INTO {0} ({1}) SELECT {1} FROM json_populate_recordset(NULL::{0}, %s)
        ON CONFLICT DO NOTHING
    """)
    database.execute(insert.format(table, columns), [json.dumps(rows)])
    for (column,) in database.execute(_TIMES, [name]).fetchall():
        later = sql.SQL("UPDATE {0} SET {1} = {1} + (%s - %s::timestamptz)")
        database.execute(later.format(table, sql.Identifier(column)), [_LOADED_AT, stored_at])
