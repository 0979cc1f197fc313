import pytest

from tests.harness.agents import by_hand


@pytest.fixture
def keyed(org, scripted):
    """A scripted agent that ignores the key in each turn, and calls with the one in `agent.key`."""

    def start(script=by_hand, *, lease=False, probe=None, **settings):
        def with_its_own_key(play):
            def played(turn):
                turn.sent_key, turn.api_key = turn.api_key, agent.key["api_key"]
                return play(turn)

            return played

        agent = scripted(with_its_own_key(script))
        agent.probe = with_its_own_key(probe or agent.probe)
        agent.id = org.add_agent(agent.url, **settings)
        made = org.api.post(f"/agents/{agent.id}/{'key-leases' if lease else 'sandbox-keys'}")
        agent.key = made.raise_for_status().json()
        return agent

    return start
