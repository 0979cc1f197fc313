import pytest

from tests.harness.agents import OWED, by_hand


@pytest.fixture
def held_run(scripted):
    """`held_run(org)` is a request for a run that stays in its probe, and so on the meter."""

    def body_for(org):
        agent_id = org.add_agent(scripted(probe=by_hand).url, concurrency=1)
        return {"agent_id": agent_id, "scenarios": [OWED]}

    return body_for
