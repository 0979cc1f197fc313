"""Name lookups, sockets and TLS, each within the call's deadline."""

import queue
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from ipaddress import ip_address
from select import POLLIN, POLLOUT
from typing import TypeVar

import httpcore
import httpx

from tillproof.infra import aside
from tillproof.infra.addresses import (
    Address,
    literal_address,
)
from tillproof.infra.outbound.call import Call
from tillproof.infra.outbound.errors import Failure
from tillproof.infra.polling import is_ready

_Result = TypeVar("_Result")
_FALLBACK_CONNECT_SECONDS = 4.0
_SSL_CONTEXT_LOCK = threading.Lock()


class Stream(httpcore.NetworkStream):
    """A socket on which every operation gets only the time that the current call has left.

    Each system call hands the interpreter to another thread, so it makes as few as it can.
    """

    def __init__(self, sock: socket.socket, call: Call) -> None:
        sock.setblocking(False)
        self._sock = sock
        self._unsent = bytearray()
        self.call = call

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        """A request's head and body leave together, once its answer is asked for."""
        self._unsent += buffer

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._unsent:
            # There may be an early answer, such as a 413 that was sent before closing.
            with suppress(ConnectionError, ssl.SSLError):
                self._send()
            self._wait(POLLIN)
        return self._when_ready(POLLIN, lambda: self._sock.recv(max_bytes))

    def _send(self) -> None:
        rest, self._unsent = memoryview(self._unsent), bytearray()
        self.call.seconds_left()
        self.call.sent = True
        while rest:
            rest = rest[self._when_ready(POLLOUT, partial(self._sock.send, rest)) :]

    def _when_ready(self, event: int, operation: Callable[[], _Result]) -> _Result:
        while self.call.seconds_left():
            try:
                return operation()
            except BlockingIOError:
                self._wait(event)
            except ssl.SSLWantReadError:
                self._wait(POLLIN)
            except ssl.SSLWantWriteError:
                self._wait(POLLOUT)
        raise TimeoutError

    def _wait(self, event: int) -> None:
        is_ready(self._sock.fileno(), event, within_seconds=self.call.seconds_left())

    def close(self) -> None:
        self._sock.close()

    def shut(self) -> None:
        """Wake whichever thread is reading or writing."""
        with suppress(OSError):
            # The plain socket's, since a TLS socket's own would drop its state under that thread.
            socket.socket.shutdown(self._sock, socket.SHUT_RDWR)

    def get_extra_info(self, info: str) -> bool | None:
        return is_ready(self._sock.fileno(), POLLIN) if info == "is_readable" else None


def resolve(host: str, call: Call) -> list[Address]:
    if (address := literal_address(host)) is not None:
        return [address]
    answers: queue.SimpleQueue[list[Address]] = queue.SimpleQueue()

    def look_up() -> None:
        try:
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except OSError:
            found = []
        answers.put(list(dict.fromkeys(ip_address(entry[4][0]) for entry in found)))

    # getaddrinfo has no timeout. On a thread of its own, one slow name delays no other.
    aside.start(look_up)
    try:
        addresses = answers.get(timeout=call.seconds_left())
    except queue.Empty:
        raise TimeoutError from None
    if not addresses:
        raise call.error(Failure.UNREACHABLE, f"Could not find {host} in DNS. Check the URL.")
    return addresses


def connect(addresses: list[Address], port: int, call: Call) -> socket.socket:
    for address in addresses[:-1]:
        # An address that swallows packets must leave time for the others.
        seconds = min(call.seconds_left() / 2, _FALLBACK_CONNECT_SECONDS)
        try:
            return _dial(address, port, seconds)
        except OSError:
            continue
    return _dial(addresses[-1], port, call.seconds_left())


def _dial(address: Address, port: int, timeout_seconds: float) -> socket.socket:
    sock = socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(timeout_seconds)
        sock.connect((str(address), port))
    except BaseException:
        sock.close()
        raise
    return sock


def secure(sock: socket.socket, host: str, context: ssl.SSLContext, call: Call) -> ssl.SSLSocket:
    # Wrapping takes over the descriptor, so this closes it only if that was never reached.
    with sock:
        sock.settimeout(call.seconds_left())
        return context.wrap_socket(sock, server_hostname=host.removesuffix("."))


def shared_ssl_context() -> ssl.SSLContext:
    # Loading the roots takes tens of milliseconds, and `cache` alone lets every thread do it.
    with _SSL_CONTEXT_LOCK:
        return _load_ssl_context()


@cache
def _load_ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()
