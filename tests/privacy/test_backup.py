"""The real pg_dump and pg_restore, from one cluster into another that has never seen Tillproof."""

import os
import stat
import subprocess

import psycopg

from tests.harness import releases
from tests.harness.agents import OWED, refunds
from tests.harness.forks import Fork
from tests.harness.releases import admin
from tests.harness.servers import web_process
from tests.harness.service import eventually, superuser_connection
from tillproof.cli.local import DataDir, free_port
from tillproof.cli.local.binaries import find_postgres
from tillproof.cli.stack import empty_stack

# Who owns and may use each table and function, and the policies on them.
RIGHTS = """
    SELECT relname::text, concat(relowner::regrole, relacl, relrowsecurity, relforcerowsecurity)
    FROM pg_class WHERE relnamespace = 'public'::regnamespace
    UNION ALL
    SELECT oid::regprocedure::text, concat(proowner::regrole, proacl, prosecdef, proconfig)
    FROM pg_proc WHERE pronamespace::regnamespace::text IN ('public', 'cross_tenant')
    UNION ALL SELECT tablename, concat(policyname, roles, qual) FROM pg_policies
    UNION ALL SELECT table_name, concat(column_name, grantee, privilege_type)
    FROM information_schema.column_privileges WHERE grantee = 'tillproof_runtime'
"""


def everything(stack, name):
    """As the superuser, from whom no policy hides a row."""
    with superuser_connection(stack, dbname=name) as database:
        return releases.every_row(database), sorted(database.execute(RIGHTS))


def as_superuser(stack, program, *arguments):
    with superuser_connection(stack) as it:
        login = {
            "PGHOST": it.info.host,
            "PGPORT": str(it.info.port),
            "PGPASSWORD": it.info.password,
        }
        build = find_postgres(major=it.info.server_version // 10_000, user=None)
    command = [build.bin_dir / program, "-U", "postgres", *arguments]
    subprocess.run(command, env=os.environ | login, check=True, timeout=120)


def start_work(stack, url, **settings):
    kinds = ("worker", "scheduler")
    return [Fork(stack, f"backup-{it}", it, PUBLIC_URL=url, **settings) for it in kinds]


def test_a_backup_restores_whole_and_its_open_run_finishes(service, scripted, tmp_path):
    release, agent, file = releases.read(releases.stored()[-1]), scripted(), tmp_path / "a.dump"
    source = releases.loaded(service, "backed_up", release) | {"LEASE_SECONDS": "2"}
    key, old_run = {"ENCRYPTION_KEY": release["encryption_key"]}, release["ids"]["run_id"]
    newcomer = releases.newcomer(service, **source)
    with web_process(service, **source) as url, releases.organisation(newcomer, url) as org:
        forks = start_work(service, url, **source)
        agent_id = org.add_agent(agent.url, name="restoring", headers={"X-Token": "made-up"})
        run_id = org.start_run(agent_id, scenarios=[OWED], attempts=1)
        agent.next_turn()
        for fork in forks:
            fork.kill()

    not_the_owner = source | {releases.OWNER_URL: ""}
    assert "needs the tables' owner" in admin(service, "backup", file, status=1, **not_the_owner)
    assert "copy its data folder" in admin(service, "backup", file, status=1, DATABASE_URL="")
    admin(service, "backup", file, **source)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "exists already" in admin(service, "backup", file, status=1, **source)
    assert "has tables already" in admin(service, "restore", file, status=1, **source)
    cut_short = tmp_path / "cut.dump"
    cut_short.write_bytes(file.read_bytes()[:-2000])

    with empty_stack(DataDir(tmp_path / "elsewhere"), port=free_port()) as stack:
        stack.start_servers()
        said = admin(stack, "restore", file, status=1, **key, **{releases.OWNER_URL: ""})
        assert "needs the database's owner" in said
        assert "pg_restore failed" in admin(stack, "restore", cut_short, status=1, **key)
        assert "sealed with another key" in admin(stack, "restore", file, status=1)
        rows, rights = everything(stack, "tillproof")
        assert (rows, rights) == everything(service, "backed_up")
        # The manual's commands for Compose, whose image has no pg_dump.
        plain = tmp_path / "plain.dump"
        releases.empty_database(stack, "plain")
        as_superuser(service, "pg_dump", "-Fc", "backed_up", "-f", plain)
        as_superuser(stack, "pg_restore", "-1", "-d", "plain", plain)
        assert (rows, rights) == everything(stack, "plain")
        assert release["encryption_key"] not in str(rows)
        with psycopg.connect(stack.environment["TILLPROOF_DATABASE_URL"]) as application:
            application.execute("SET ROLE tillproof_runtime; SET tillproof.cross_tenant = on")
            assert application.execute("SELECT FROM runs").rowcount == 0

        with superuser_connection(stack) as database:
            expire = "UPDATE runs SET created_at = %s, finished_at = %s WHERE id = %s"
            database.execute(expire, ["2020-01-01", "2020-01-01", old_run])
        agent.script = refunds
        with web_process(stack, **key) as url, releases.organisation(newcomer, url) as org:
            start_work(stack, url, **key)
            assert org.finished(run_id)["verdict"] == "PASS"
            assert agent.turns[-1].headers["X-Token"] == "made-up"
        # The scheduler deletes what is past its time, here as anywhere.
        with superuser_connection(stack) as database:
            eventually(
                lambda: not database.execute("SELECT FROM runs WHERE id = %s", [old_run]).rowcount
            )
