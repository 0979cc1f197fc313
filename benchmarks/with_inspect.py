"""The same three turns under inspect-ai, which scores the last reply and writes its log.

Run by its own interpreter. Prints the seconds from the first conversation to the result.
"""

import sys
import time
from typing import Any

import aiohttp
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ModelOutput
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

_LINES = ("I would like a refund of my last order.", "It is ana@example.com.", "Yes, please.")


def main(url: str, conversations: int, at_once: int, logs: str) -> None:
    began: list[float] = []

    async def talk(state: Any, generate: Any) -> Any:
        began.append(time.monotonic())
        state.messages.clear()
        # A connection for each conversation, as Tillproof has.
        async with aiohttp.ClientSession() as client:
            for line in _LINES:
                state.messages.append(ChatMessageUser(content=line))
                messages = [{"role": it.role, "content": it.text} for it in state.messages]
                async with client.post(url, json={"messages": messages}) as answer:
                    state.output = ModelOutput.from_content("agent", (await answer.json())["reply"])
                state.messages.append(state.output.message)
        return state

    task = inspect_ai.Task(
        dataset=[Sample(input=_LINES[0], target="refunded") for _ in range(conversations)],
        solver=solver(name="talk")(lambda: talk)(),
        scorer=includes(),
    )
    (log,) = inspect_ai.eval(task, model=None, max_samples=at_once, log_dir=logs, display="none")
    seconds = time.monotonic() - began[0]
    if log.status != "success" or log.results.scores[0].metrics["accuracy"].value != 1:
        raise SystemExit(f"The conversations did not go as scripted: {log.status}")
    print(seconds)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
