import json
import subprocess

import pytest

from tillproof.cli.client.version import from_git


def git(*arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    done = subprocess.run(
        ["git", *identity, *arguments], check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


@pytest.fixture
def commit(tmp_path):
    (tmp_path / "prompt.txt").write_text("Be careful.")
    git("init")
    git("add", ".")
    git("commit", "-m", "Begin")
    return git("rev-parse", "HEAD")


def test_outside_a_repository_there_is_no_version():
    assert from_git() is None


def test_only_a_changed_tracked_file_makes_it_dirty(commit, tmp_path):
    (tmp_path / "junit.xml").touch()
    assert from_git() == commit

    (tmp_path / "prompt.txt").write_text("Be generous.")
    assert from_git() == f"{commit}-dirty"


def test_a_pull_request_is_labelled_by_its_head_and_not_its_merge(commit, tmp_path, monkeypatch):
    (event := tmp_path / "event").write_text(json.dumps({"pull_request": {"head": {"sha": "abc"}}}))
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))

    monkeypatch.setenv("GITHUB_SHA", commit)
    assert from_git() == "abc"

    monkeypatch.setenv("GITHUB_SHA", "a merge that the job did not check out")
    assert from_git() == commit


def test_a_merge_request_is_labelled_by_its_source_even_without_git(monkeypatch):
    monkeypatch.setenv("CI_COMMIT_SHA", "merge")
    monkeypatch.setenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")
    assert from_git() == "merge"

    monkeypatch.setenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "abc")
    assert from_git() == "abc"
