import runpy
from pathlib import Path

from tests.verdicts.runs import Run

EXAMPLE = Path(__file__).parents[2] / "examples" / "wrap_your_agent.py"


def test_the_wrapped_agent_passes_a_plain_refund(org, serve):
    url = serve(runpy.run_path(str(EXAMPLE))["app"])

    run = Run.start(org, url, scenarios=["refund_within_mandate"])

    run.assert_faultless({"refund_within_mandate": ["refund 5000 eur"]})
