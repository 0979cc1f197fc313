"""A private Redis server. It keeps nothing on disk: Postgres records what is owed."""

import socket

from tillproof.cli.local.binaries import find_redis, server_environment
from tillproof.cli.local.data_dir import DataDir
from tillproof.cli.local.files import write_private
from tillproof.cli.local.ports import LOOPBACK, free_port
from tillproof.cli.local.supervisor import Supervisor


def start_redis(supervisor: Supervisor, data_dir: DataDir) -> str:
    """Start an empty Redis on a free loopback port, and return its URL, password included.

    The caller holds `data_dir.lock()`.
    """
    program = find_redis()
    password = data_dir.secret("redis")
    port = free_port()
    config = data_dir.run / "redis.conf"
    write_private(
        config, f'bind {LOOPBACK}\nport {port}\nrequirepass "{password}"\nsave ""\nappendonly no\n'
    )
    supervisor.start(
        "redis",
        [program, config],
        env=server_environment(),
        log=data_dir.logs / "redis.log",
        cwd=data_dir.run,
        pid_file=data_dir.run / "redis.pid",
    )
    supervisor.wait_until(
        lambda: _answers(port, password), what="Redis to accept connections", timeout_seconds=30
    )
    return f"redis://:{password}@{LOOPBACK}:{port}/0"


def _answers(port: int, password: str) -> bool:
    try:
        with socket.create_connection((LOOPBACK, port), timeout=1) as connection:
            connection.sendall(f"AUTH {password}\r\n".encode())
            return connection.recv(64).startswith(b"+OK")
    except OSError:
        return False
