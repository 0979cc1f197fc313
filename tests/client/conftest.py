import os
from types import SimpleNamespace

import pytest

from tillproof.cli.main import app


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch, tmp_path):
    """These tests may themselves be running in a job, whose summary is not theirs to write."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "CI_", "GIT_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def signed_in(service, org, monkeypatch):
    monkeypatch.setenv("TILLPROOF_URL", service.url)
    monkeypatch.setenv("TILLPROOF_API_KEY", org.api_key)
    return org


@pytest.fixture
def tillproof(capsys):
    """Runs the command in this process, and checks its exit status."""

    def invoke(*arguments, exits):
        with pytest.raises(SystemExit) as ended:
            app(arguments)
        out, err = capsys.readouterr()
        result = SimpleNamespace(stdout=out, stderr=err, output=out + err)
        assert ended.value.code == exits, result.output
        assert "Traceback" not in result.output, result.output
        return result

    return invoke


@pytest.fixture
def github(tmp_path, monkeypatch):
    """The files that a runner gives a step."""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))
    monkeypatch.setenv("GITHUB_OUTPUT", str(outputs := tmp_path / "outputs"))
    return summary, outputs
