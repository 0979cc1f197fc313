import json
import os
import shlex
import signal

import httpx
import pytest

from tillproof.cli.local import DataDir, free_port
from tillproof.cli.stack import choose_port

READY = "Press Ctrl-C"


def get(url, **options):
    return httpx.get(url, trust_env=False, timeout=30, **options)


def usage(port, organisation):
    headers = {"Authorization": f"Bearer {organisation['api_key']}"}
    return get(f"http://127.0.0.1:{port}/api/v1/usage", headers=headers).raise_for_status().json()


def follow_hint(tillproof, up, **settings):
    hint = next(line for line in up.stdout.splitlines() if "Get a key" in line)
    program, *arguments = shlex.split(hint.partition("Get a key")[2])
    return json.loads(tillproof(*arguments, program=program, **settings).finished().stdout)


def test_folder_keeps_its_data_and_port_across_restarts(tillproof):
    port = free_port()
    up = tillproof("up", "--port", port).until_it_prints(READY)
    assert get(f"http://127.0.0.1:{port}/healthz").status_code == 200
    assert len(up.descendants()) >= 5
    second = tillproof("up")
    while_up = follow_hint(tillproof, up)
    assert set(while_up) == {"org_id", "api_key", "login_url"}
    assert f"(process {up.process.pid}) is using the data folder" in second.refusal()
    assert up.stop(signal.SIGINT).stderr == ""

    # Side by side, so that one must wait for the other to let go of the folder.
    create = tillproof("admin", "create-org", "Later", "--owner", "a@example.com", "--plan", "pro")
    link = tillproof("admin", "login-link", while_up["org_id"], "--email", "You@example.com")
    while_down, link_url = json.loads(create.finished().stdout), link.finished().stdout.strip()

    up = tillproof("up").until_it_prints(READY)
    assert [usage(port, it)["plan"] for it in (while_up, while_down)] == ["free", "pro"]
    for url in (while_down["login_url"], link_url):
        assert url.startswith(f"http://127.0.0.1:{port}/")
        assert get(url).status_code < 400
    assert up.stop(signal.SIGTERM).stderr == ""


def test_configured_servers_are_used_and_a_lost_child_stops_the_rest(
    tillproof, configured, tmp_path
):
    del configured["encryption_key"]
    port = free_port()
    up = tillproof("up", "--port", port, **configured).until_it_prints(READY)
    children = {child.cmdline()[4]: child for child in up.descendants()}
    assert set(children) == {"web", "worker", "scheduler"}
    assert not (tmp_path / "tillproof" / "postgres").exists()
    assert usage(port, follow_hint(tillproof, up, **configured))["runs"]["used"] == 0

    os.kill(children["scheduler"].pid, signal.SIGKILL)
    assert "scheduler was ended by signal 9" in up.finished(1).stderr


def test_taken_port_is_refused(tillproof, taken_port):
    assert f"Port {taken_port} is already in use" in tillproof("up", "--port", taken_port).refusal()


def test_last_port_gives_way_when_it_is_taken(tmp_path, taken_port):
    data_dir = DataDir(tmp_path)
    data_dir.remember_port(taken_port)
    assert choose_port(None, data_dir) != taken_port


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("database_url", "postgresql://app:hunter2@127.0.0.1:{}/tillproof"),
        ("redis_url", "redis://:hunter2@127.0.0.1:{}/0"),
    ],
)
def test_unreachable_server_is_explained_without_its_password(tillproof, closed_port, setting, url):
    line = tillproof("up", "--port", free_port(), **{setting: url.format(closed_port)}).refusal()
    assert f"TILLPROOF_{setting.upper()}" in line
    assert str(closed_port) in line
    assert "hunter2" not in line
