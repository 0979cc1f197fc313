import pytest
import stripe

from tests.harness.agents import OWED


@pytest.fixture(autouse=True)
def _no_sdk_telemetry(monkeypatch):
    # With it on, the SDK keeps an id in the developer's home folder.
    monkeypatch.setattr(stripe, "enable_telemetry", False)


@pytest.fixture
def open_sandbox(org, scripted):
    """Starts a run and holds its one attempt at the first turn, which has the sandbox's key."""

    def start(scenario=OWED, *, owner=org):
        agent = scripted()
        run_id = owner.start_run(owner.add_agent(agent.url), scenarios=[scenario], attempts=1)
        turn = agent.next_turn()
        turn.shop = stripe.StripeClient(
            turn.api_key, base_addresses={"api": turn.api_base}, max_network_retries=0
        )
        turn.run_id = run_id
        turn.attempt = lambda: owner.attempts_of(owner.get_run(run_id))[0]
        return turn

    return start
