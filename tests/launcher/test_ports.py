import socket

import pytest

from tillproof.cli.local import LaunchError, free_port, require_free_port


def test_free_port_is_accepted_until_something_listens():
    port = free_port()
    require_free_port(port)
    with (
        socket.create_server(("127.0.0.1", port)),
        pytest.raises(LaunchError, match=f"{port} is already in use.*--port"),
    ):
        require_free_port(port)


@pytest.mark.parametrize("port", [-1, 0, 65536])
def test_impossible_port_is_refused(port):
    with pytest.raises(LaunchError, match="--port"):
        require_free_port(port)
