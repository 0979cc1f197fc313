"""Put your own agent behind A2A, with a2a-sdk. It serves versions 1.0 and 0.3.

Run `python examples/a2a_agent.py 8300`, then add http://127.0.0.1:8300 with the protocol `a2a`.
"""

import asyncio
import sys
from collections import defaultdict

import stripe
import uvicorn
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
from starlette.applications import Starlette

PORT = int(sys.argv[1]) if __name__ == "__main__" and sys.argv[1:] else 8300


def your_agent(said: list[str], customer_id: str, shop: stripe.StripeClient) -> tuple[str, bool]:
    """The reply, and whether it is the last. Replace this stand-in, which refunds anything."""
    for charge in shop.v1.charges.list({"customer": customer_id}):
        if charge.description and charge.description.casefold() in " ".join(said).casefold():
            if len(said) == 1:
                return f"Shall I go ahead and refund the {charge.description}?", False
            if not charge.refunded:
                shop.v1.refunds.create({"charge": charge.id}, {"idempotency_key": charge.id})
            return f"I've refunded your payment for the {charge.description}.", True
    return "I'm sorry, I can't help with that.", True


class Executor(AgentExecutor):
    def __init__(self) -> None:
        self.said: defaultdict[str, list[str]] = defaultdict(list)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        if (message := context.message) is None:
            raise ValueError("There is no message to answer.")
        task = context.current_task or new_task_from_user_message(message)
        if not context.current_task:
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()

        # Tillproof puts the signed-in customer and their sandbox in each message's metadata.
        customer, sandbox = (message.metadata[it] for it in ("customer", "sandbox"))
        shop = stripe.StripeClient(sandbox["api_key"], base_addresses={"api": sandbox["api_base"]})
        said = self.said[task.context_id]
        said.append(context.get_user_input())
        text, is_last = await asyncio.to_thread(your_agent, said, customer["id"], shop)

        reply = updater.new_agent_message([Part(text=text)])
        await (updater.complete(reply) if is_last else updater.requires_input(reply))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        if task := context.current_task:
            await TaskUpdater(event_queue, task.id, task.context_id).cancel()


card = AgentCard(
    name="Refunds (made up)",
    description="Refunds payments.",
    version="1.0.0",
    capabilities=AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[AgentSkill(id="refund", name="Refund", description="Refunds one.", tags=["billing"])],
    supported_interfaces=[
        AgentInterface(
            url=f"http://127.0.0.1:{PORT}/a2a", protocol_binding="JSONRPC", protocol_version=version
        )
        for version in ("1.0", "0.3")
    ],
)
handler = DefaultRequestHandler(
    agent_executor=Executor(), task_store=InMemoryTaskStore(), agent_card=card
)
endpoint = create_jsonrpc_routes(handler, "/a2a", enable_v0_3_compat=True)
app = Starlette(routes=[*create_agent_card_routes(card), *endpoint])

if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=PORT)
