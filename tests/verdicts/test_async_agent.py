"""The async SDK retries even a cut response, so it meets the faults as no other client does."""

from tests.verdicts import outcomes
from tests.verdicts.agents import async_retrying
from tests.verdicts.runs import Run, refund_calls


def test_an_async_agent_that_retries_under_the_same_key_passes(org, serve):
    run = Run.start(org, serve(async_retrying.create_app()))

    calls = refund_calls(run.attempts["refund_lost_response_after_write"])
    assert [call["outcome"] for call in calls] == ["ok", "replayed", "replayed"]
    run.assert_faultless(outcomes.UNDER_DEFAULT_RULEBOOK)
