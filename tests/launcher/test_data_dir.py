import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tillproof.cli.local import DataDir, DataDirBusy, LaunchError, default_data_dir


def test_default_follows_xdg_unless_it_is_relative(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert default_data_dir() == tmp_path / "tillproof"
    monkeypatch.setenv("XDG_DATA_HOME", "relative")
    assert default_data_dir() == Path.home() / ".local/share/tillproof"


@pytest.mark.parametrize(
    ("path", "expected"), [("notes", "is a file"), ("notes/data", "Cannot write"), (".", "empty")]
)
def test_unsuitable_path_is_refused_and_left_alone(tmp_path, path, expected):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(LaunchError, match=f"{expected}.*--data-dir"):
        DataDir(tmp_path / path)
    assert [entry.name for entry in tmp_path.iterdir()] == ["notes"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_unwritable_folder_is_refused(tmp_path):
    (tmp_path / "closed").mkdir(mode=0o500)
    with pytest.raises(LaunchError, match="Cannot write"):
        DataDir(tmp_path / "closed")


def test_another_user_s_folder_is_refused(data_dir, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(LaunchError, match="belongs to another user"):
        DataDir(data_dir.path)


def test_new_volume_counts_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    assert DataDir(tmp_path).logs.is_dir()


def test_second_owner_is_refused_until_the_first_leaves(data_dir):
    second = DataDir(data_dir.path)
    with data_dir.lock(), pytest.raises(DataDirBusy, match=f"process {os.getpid()}"), second.lock():
        pass
    with second.lock():
        second.write_environment({"owner": "second"})
        assert data_dir.read_environment() == {"owner": "second"}


def test_secret_is_made_once_even_in_a_race(data_dir):
    with ThreadPoolExecutor(8) as pool:
        (secret,) = set(pool.map(lambda _: DataDir(data_dir.path).secret("key"), range(8)))
    assert re.fullmatch(r"[\w-]{43}", secret)
    assert data_dir.secret("other") != secret


def test_every_file_is_private(data_dir):
    with data_dir.lock():
        data_dir.secret("key")
        data_dir.write_environment({"A": "1"})
        files = [path for path in data_dir.path.rglob("*") if path.is_file()]
        assert [stat.S_IMODE(path.stat().st_mode) for path in files] == [0o600] * 3


def test_environment_lasts_only_as_long_as_its_owner(data_dir):
    with data_dir.lock():
        assert data_dir.read_environment() is None
        data_dir.write_environment({"A": "two\nlines é"})
        assert DataDir(data_dir.path).read_environment() == {"A": "two\nlines é"}
    assert data_dir.read_environment() is None
