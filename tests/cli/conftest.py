import socket
from contextlib import ExitStack

import pytest

from tests.cli.commands import Command
from tillproof.cli.local import DataDir, Supervisor, start_postgres, start_redis


@pytest.fixture
def tillproof(tmp_path):
    """Starts a command whose default data folder is `tmp_path / "tillproof"`."""
    with ExitStack() as cleanup:

        def start(*arguments, **settings):
            command = Command(tmp_path, *arguments, **settings)
            cleanup.callback(command.close)
            return command

        yield start


@pytest.fixture
def configured(tmp_path):
    """The settings of an operator's own servers, whose database has not been migrated."""
    data_dir = DataDir(tmp_path / "operator")
    with data_dir.lock(), Supervisor() as supervisor:
        urls = start_postgres(supervisor, data_dir)
        yield {
            "database_url": urls.app_url,
            "migration_database_url": urls.owner_url,
            "redis_url": start_redis(supervisor, data_dir),
            "encryption_key": data_dir.secret("key"),
        }


@pytest.fixture
def closed_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
