import json
import shutil
import subprocess
from pathlib import Path

import stripe

from tests.conformance.making import END, HALFWAY
from tests.twin import node_types
from tests.twin.sdk import require

INVALID = "StripeInvalidRequestError"
MISSING = [INVALID, 404, "resource_missing"]
FLOWS = {
    "refund": ["succeeded", 100, stripe.api_version],
    "retry": [True, ["StripeIdempotencyError", 400, None]],
    "paging": [200, 100],
    "errors": [[INVALID, 400, None], [INVALID, 400, "parameter_unknown"], MISSING],
    "planChange": [6000, 1000],
    "cancel": [END, "canceled", "moving", MISSING],
}
STAGED = {
    "cutBody": ["StripeConnectionError", None, None],
    "droppedWithoutRetries": "true",
    "serverErrorOnRead": "charge",
}


def test_the_core_flows_and_the_retries_of_stripe_node(target, own_twin, make, plan, charge):
    require(node := shutil.which("node"), "Node on PATH")
    given = {
        **vars(target),
        "installed_in": str(node_types.installed()),
        "staged": own_twin is not None,
        "charge": charge,
        "spare_charge": make.payment().latest_charge,
        "customer": plan.advance(HALFWAY).customer,
        "subscription": plan.id,
        "item": plan.item,
        "dearer": make.price(5000),
    }
    if own_twin:
        own_twin.arm("lose_response", "refunds", times=1)
        own_twin.arm("fail_before_write", "reads", times=2)
        own_twin.hangs_up_on = f"POST /v1/customers/{plan.customer}"

    command = [node, Path(__file__).with_name("flows.mjs")]
    ran = subprocess.run(
        command, input=json.dumps(given), capture_output=True, text=True, timeout=120
    )

    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == FLOWS | (STAGED if own_twin else {})
    if own_twin:
        spare = {"charge": given["spare_charge"]}
        assert [it.outcome for it in own_twin.actions if it.params == spare] == ["ok"]
