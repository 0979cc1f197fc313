"""The plan's limit on attempts at once."""

from tests.harness.agents import OWED, refunds
from tests.harness.meter import new_plan, override
from tests.harness.service import most_at_once


def test_it_holds_over_all_agents_until_an_override_raises_it(service, new_org, outsider, scripted):
    org, agents = new_org(new_plan(concurrency=2).slug), [scripted(), scripted()]
    agents[1].waiting = agents[0].waiting
    run_ids = [org.start_run(org.add_agent(it.url), scenarios=[OWED], attempts=2) for it in agents]
    held = [agents[0].next_turn(), agents[0].next_turn()]
    # A whole run elsewhere: others are not held up, and workers have had every chance to claim.
    elsewhere = outsider.run(
        outsider.add_agent(scripted(refunds).url), scenarios=[OWED], attempts=1
    )
    assert elsewhere["verdict"] == "PASS"
    assert agents[0].waiting.empty()

    override(org, concurrency=3)
    held.append(agents[0].next_turn())
    for agent in agents:
        agent.script = refunds
    for turn in held:
        turn.answer(refunds(turn))
    assert [org.finished(run_id)["verdict"] for run_id in run_ids] == ["PASS", "PASS"]
    assert most_at_once(service, org) == 3
