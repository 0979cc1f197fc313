"""Ports on the loopback interface."""

import errno
import socket

from tillproof.cli.local.errors import LaunchError

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    """Return a loopback port that nothing uses now. It is not reserved, so bind it soon."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def require_free_port(port: int, *, host: str = LOOPBACK) -> None:
    """Raise `LaunchError` unless a server could listen on this port now."""
    if not 1 <= port <= 65535:
        raise LaunchError(f"{port} is not a port. Give --port a number from 1 to 65535.")
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        # Servers set this too; without it a quick restart trips over TIME_WAIT connections.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError as error:
            problem = (
                "is already in use"
                if error.errno == errno.EADDRINUSE
                else f"cannot be used on {host} ({error.strerror})"
            )
            raise LaunchError(f"Port {port} {problem}. Choose another with --port.") from error
