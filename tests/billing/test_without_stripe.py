"""A service with no Stripe key, whose operator assigns plans."""

import subprocess
import sys

import pytest

from tests.harness.answers import problem
from tests.harness.meter import override, spend
from tests.harness.people import words


def test_nothing_is_sold(org, person):
    owner = person(org)
    said = words(owner.get("/settings/plan"))
    assert "The operator of this service assigns plans" in said
    assert "Manage billing" not in said
    for path in ("/settings/plan/checkout", "/settings/plan/portal"):
        refused = owner.submit(path, {"plan": "pro"})
        assert (refused.status_code, "not connected to Stripe" in words(refused)) == (409, True)
    assert owner.get("/settings/plan/return").headers["Location"] == "/settings/plan"
    problem(org.api.post("/billing/stripe-events"), 404, "not_found")
    assert "stripe-events" not in org.api.get("/openapi.json").raise_for_status().text


@pytest.mark.parametrize(
    ("used", "warning"), [(7, None), (8, "8 of this month's 10 runs"), (10, "No runs are left")]
)
def test_any_member_is_warned_from_80_percent(org, person, used, warning):
    override(org, runs_per_month=10)
    spend(org, used)
    said = words(person(org, "viewer").get("/settings/plan"))
    assert f"Runs this month {used} of 10" in said
    assert warning in said if warning else "The count resets" not in said


def test_the_sdk_is_not_loaded_until_it_is_called():
    check = "import sys, tillproof.billing.api; sys.exit('stripe' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False, timeout=60).returncode == 0
