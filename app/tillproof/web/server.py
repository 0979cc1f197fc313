"""Runs the web process."""

import asyncio
import socket
from contextlib import suppress

import uvicorn
from redis import RedisError
from starlette.types import ASGIApp

from tillproof.infra.settings import settings
from tillproof.monitoring.traffic import Traffic
from tillproof.sandboxes.presence import Presence
from tillproof.sandboxes.server import SandboxServer
from tillproof.sandboxes.store import Store
from tillproof.tools.mcp_endpoint import McpEndpoint
from tillproof.web.app import create_api
from tillproof.web.connections import GuardedProtocol
from tillproof.web.observing import observed
from tillproof.web.routing import combine

_PUBLISH_SECONDS = 2


class WebServer(uvicorn.Server):
    """Says that it serves sandboxes for exactly as long as it listens, which lifespan cannot."""

    def __init__(self, *, host: str, port: int) -> None:
        self._store, self._presence = Store(), Presence()
        self.api = create_api(self._presence)
        self._traffic = self.api.state.traffic = Traffic()
        sandboxes = SandboxServer(self._store, self._presence)
        mcp, watching = McpEndpoint(sandboxes, self._presence), self._presence.stalls.watching
        app: ASGIApp = combine(self.api, watching(sandboxes), watching(mcp))
        config = uvicorn.Config(
            observed(app, self._traffic),
            host=host,
            port=port,
            http=GuardedProtocol,
            lifespan="off",
            ws="none",
            log_config=None,
            # Sign-in links carry their token in the query, so `observed` logs requests instead.
            access_log=False,
            server_header=False,
            # Rate limits count by the visitor's address, which only our own proxies may report.
            forwarded_allow_ips=[str(network) for network in settings().trusted_proxies],
            # Longer than any client keeps a connection idle, so that we never close one as
            # an agent's write is on its way.
            timeout_keep_alive=620,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._store.pool.open()
        await super().startup(sockets)

    async def main_loop(self) -> None:
        publishing = asyncio.create_task(self._keep_publishing())
        async with self._presence.kept():
            await super().main_loop()
        publishing.cancel()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        await self._store.pool.close()
        await self._publish()

    async def _keep_publishing(self) -> None:
        while True:
            await asyncio.sleep(_PUBLISH_SECONDS)
            await self._publish()

    async def _publish(self) -> None:
        with suppress(RedisError):
            await asyncio.to_thread(self._traffic.publish)
