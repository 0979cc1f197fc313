"""The deployment of docker-compose.yml, with two webs and two workers."""

import json
import shutil
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

from tests.harness.forks import warm_up
from tests.harness.service import Org
from tests.operating.compose import Container, copy_project, make_env, services_of
from tillproof.cli.local import DataDir, free_port, start_postgres
from tillproof.cli.stack import empty_stack

LONG_RUNNING = ("web-1", "web-2", "worker-1", "worker-2", "scheduler-1")


@pytest.fixture(scope="package")
def project(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("project"))
    make_env(project).check_returncode()
    with (project / ".env").open("a") as env:
        env.write("TILLPROOF_ALLOWED_NETWORKS=127.0.0.0/8\nTILLPROOF_WORKER_THREADS=1\n")
    return project


@pytest.fixture(scope="package")
def deployed(project, tmp_path_factory):
    if not all(map(shutil.which, ("psql", "pg_isready", "redis-server", "redis-cli"))):
        pytest.skip("needs the Postgres client and Redis installed")
    warm_up()
    services = services_of(project)
    with empty_stack(DataDir(tmp_path_factory.mktemp("deployed")), port=0) as stack:
        superuser_url = _bare_postgres(stack)
        ports = {"postgres": urlsplit(superuser_url).port, "redis": free_port(), "web": free_port()}
        containers = {
            name: Container(stack, services[name.partition("-")[0]], name, ports)
            for name in ("postgres", "redis", "migrate", *LONG_RUNNING)
        }
        (script,) = (it for it in services["postgres"]["volumes"] if "initdb.d" in it)
        psql = ("psql", "--no-psqlrc", superuser_url, "--file", project / script.partition(":")[0])
        initialised = containers["postgres"].run(*psql)
        assert initialised.returncode == 0, initialised.stderr
        redis = containers["redis"]
        command = [*redis.command, "--bind", "127.0.0.1"]
        stack.supervisor.start("redis", command, env={}, log=redis.tmp / "log", cwd=redis.tmp)
        for name in ("postgres", "redis"):
            containers[name].wait_until_healthy()
        containers["migrate"].start().finish()

        assert not any(containers[name].is_healthy() for name in LONG_RUNNING)
        forks = {name: containers[name].start() for name in LONG_RUNNING}
        web = containers["web-1"]
        made = web.start("admin", "create-org", "Private Ltd", "--owner", "owner@example.com")
        org = Org(containers["web-2"].url, **json.loads(made.finish()))
        made.log.unlink()
        for name in LONG_RUNNING:
            containers[name].wait_until_healthy(forks[name])
        with org.api, httpx.Client(trust_env=False, verify=False, timeout=30) as http:
            yield SimpleNamespace(
                containers=containers,
                forks=forks,
                org=org,
                http=http,
                logs=stack.data_dir.logs,
                superuser_url=superuser_url,
                database_url=urlsplit(superuser_url)._replace(path="/tillproof").geturl(),
            )


def _bare_postgres(stack):
    """A cluster with only its superuser, as the image has before it runs the init script."""
    url = urlsplit(start_postgres(stack.supervisor, stack.data_dir).superuser_url)
    url = url._replace(path="/postgres").geturl()
    with psycopg.connect(url, autocommit=True) as cluster:
        cluster.execute("DROP DATABASE tillproof")
        cluster.execute("DROP ROLE tillproof_owner, tillproof_app")
    return url
