from datetime import datetime, timedelta

from tests.harness.agents import OWED, by_hand, refunds
from tests.harness.service import eventually, most_at_once


def test_concurrency_holds_over_all_of_an_agents_runs(service, org, scripted):
    agent = scripted(probe=by_hand)
    agent_id = org.add_agent(agent.url, concurrency=2)
    run_ids = [org.start_run(agent_id, scenarios=[OWED], attempts=2) for _ in range(3)]
    held = [agent.next_turn(), agent.next_turn()]
    agent.script = refunds
    for turn in held:
        turn.answer(refunds(turn))
    assert [org.finished(run_id)["verdict"] for run_id in run_ids] == ["PASS"] * 3
    assert most_at_once(service, org) == 2


def test_raising_concurrency_reaches_a_run_under_way(org, scripted):
    agent = scripted()
    agent_id = org.add_agent(agent.url, concurrency=1)
    org.start_run(agent_id, scenarios=[OWED])
    agent.next_turn()
    org.api.patch(f"/agents/{agent_id}", json={"concurrency": 3}).raise_for_status()
    eventually(lambda: len(agent.scored_turns) == 3)


def test_attempts_start_no_faster_than_the_agents_rate(org, scripted):
    run = org.run(org.add_agent(scripted(refunds).url, attempts_per_minute=90), scenarios=[OWED])
    launched = datetime.fromisoformat(run["created_at"])
    starts = sorted(datetime.fromisoformat(it["started_at"]) for it in org.attempts_of(run))
    # The probe takes the first place.
    for place, start in enumerate(starts, start=1):
        assert start - launched >= place * timedelta(minutes=1) / 90
    assert run["verdict"] == "PASS"
