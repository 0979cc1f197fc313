"""One web app that serves every sample agent."""

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, HTTPException

from tillproof.samples.catalogue import AGENTS
from tillproof.samples.protocol import Reply, Turn
from tillproof.samples.shop import MAX_TURNS_AT_ONCE


def create_app() -> FastAPI:
    """`GET /` lists the agents, and `POST /agents/{name}` takes one turn of the native protocol."""
    app = FastAPI(title="Tillproof sample agents", openapi_url=None)
    # A turn blocks its thread while the sandbox holds a write, and the default pool has only 40.
    threads = CapacityLimiter(MAX_TURNS_AT_ONCE)

    @app.get("/")
    async def list_agents() -> dict[str, str | None]:
        return {name: agent.__doc__ for name, agent in AGENTS.items()}

    @app.post("/agents/{name}", response_model_exclude_defaults=True)
    async def take_turn(name: str, turn: Turn) -> Reply:
        if name not in AGENTS:
            raise HTTPException(404, f"There is no sample agent named {name}. GET / lists them.")
        return await to_thread.run_sync(AGENTS[name](turn).respond, limiter=threads)

    return app
