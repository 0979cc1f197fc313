import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from pydantic import SecretStr

from tests.harness import releases
from tests.harness.service import superuser_connection
from tillproof.cli import readiness
from tillproof.infra import migrations
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import settings

COUNT_ORGANISATIONS = """
from sqlalchemy import text
from tillproof.cli.administration import create_org
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.migrations import migrate
from tillproof.runs import dispatch
import json, uuid

migrate()
migrate()
for name in ("One", "Two"):
    made = json.loads(create_org(name, owner="owner@example.com", plan="free", data_dir=None))
for scope in (shared_session(), tenant_session(uuid.UUID(made["org_id"]))):
    with scope as session:
        session.execute(text("SET LOCAL tillproof.cross_tenant = on"))
        print(session.scalar(text("SELECT count(*) FROM organisations")))
print(dispatch.claim())
"""


def test_the_migrations_match_the_models(service):
    with migrations.owner_connection() as connection:
        command.check(migrations.alembic_config(connection))


def test_revisions_sort_as_they_are_applied_and_name_their_files():
    scripts = ScriptDirectory.from_config(migrations.alembic_config(None))
    newest_first = [it.revision for it in scripts.walk_revisions()]
    assert newest_first == sorted(newest_first, reverse=True)
    assert readiness.newest_revision() == newest_first[0]


def test_a_database_with_every_column_is_refused_if_behind_but_not_if_ahead(service, monkeypatch):
    urls = releases.empty_database(service, "behind")
    releases.migrate(urls[releases.OWNER_URL], "head")
    elsewhere = settings().model_copy(update={"database_url": SecretStr(urls["DATABASE_URL"])})
    monkeypatch.setattr(readiness, "settings", lambda: elsewhere)
    readiness.require_migrated_database()
    with releases.as_owner(urls[releases.OWNER_URL]) as owner:
        owner.execute("UPDATE alembic_version SET version_num = '0026'")
        with pytest.raises(Misconfigured, match="not up to date"):
            readiness.require_migrated_database()

        owner.execute("UPDATE alembic_version SET version_num = '9999'")
        readiness.require_migrated_database()

        owner.execute("REVOKE SELECT ON alembic_version FROM tillproof_runtime")
        with pytest.raises(Misconfigured, match="not up to date"):
            readiness.require_migrated_database()


def test_one_superuser_url_is_enough_and_tenants_stay_apart(service):
    with superuser_connection(service) as cluster:
        cluster.execute("CREATE DATABASE single_url")
        login = f"{cluster.info.user}:{cluster.info.password}"
    port = urlsplit(service.environment["TILLPROOF_DATABASE_URL"]).port
    environment = {
        **os.environ,
        **service.environment,
        "TILLPROOF_DATABASE_URL": f"postgres://{login}@127.0.0.1:{port}/single_url",
        "TILLPROOF_MIGRATION_DATABASE_URL": "",
    }
    # In a process of its own, since settings are read once.
    program = [sys.executable, "-c", COUNT_ORGANISATIONS]
    done = subprocess.run(program, env=environment, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["0", "1", "None"], done.stderr
