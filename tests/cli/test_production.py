import json

import psycopg
import pytest

from tillproof.cli.local import free_port

KEY = "A" * 43
CREATE_ORG = ("admin", "create-org", "Acme", "--owner", "a@example.com")


@pytest.mark.parametrize("name", ["web", "worker", "scheduler", "migrate"])
def test_missing_settings_are_all_named(tillproof, name):
    line = tillproof(name).refusal()
    for setting in ("DATABASE_URL", "REDIS_URL", "ENCRYPTION_KEY"):
        assert f"TILLPROOF_{setting}" in line


def test_nothing_runs_on_an_unmigrated_database(tillproof, configured):
    commands = [("web", "--port", free_port()), ("worker",), ("scheduler",), CREATE_ORG]
    for command in [tillproof(*arguments, **configured) for arguments in commands]:
        assert "Run `tillproof migrate`" in command.refusal()


def test_migrated_database_serves_until_it_falls_behind(tillproof, configured, taken_port):
    tillproof("migrate", **configured).finished()
    web = tillproof("web", "--port", taken_port, **configured)
    create = tillproof(*CREATE_ORG, public_url="https://tillproof.example", **configured)
    link = json.loads(create.finished().stdout)["login_url"]
    assert link.startswith("https://tillproof.example/")
    assert f"Port {taken_port} is already in use" in web.refusal()

    with psycopg.connect(configured["migration_database_url"]) as owner:
        owner.execute("ALTER TABLE api_keys DROP COLUMN last_four")
    assert "Run `tillproof migrate`" in tillproof("scheduler", **configured).refusal()


@pytest.mark.parametrize("password", ["hunter2%zz", "x@hunter2", "hunter2/x"])
def test_password_that_breaks_its_url_is_not_repeated(tillproof, closed_port, password):
    line = tillproof(
        "migrate",
        database_url=f"postgresql://app:{password}@127.0.0.1:{closed_port}/tillproof",
        redis_url=f"redis://127.0.0.1:{closed_port}",
        encryption_key=KEY,
    ).refusal()
    assert "TILLPROOF_DATABASE_URL is not a valid URL" in line
    assert "hunter2" not in line
