"""The command for a real test key, with a twin standing in for Stripe."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from time import monotonic

import pytest

from tests.conformance.target import outside_key
from tests.twin.sandbox import Sandbox
from tests.twin.shop import EMPTY

ROOT = Path(__file__).parents[2]


class TimedSandbox(Sandbox):
    def __init__(self):
        super().__init__(start=EMPTY)
        self.arrivals = []

    def finish(self, sent):
        self.arrivals.append(monotonic())
        return super().finish(sent)


@pytest.fixture
def sandbox():
    return TimedSandbox()


def run(api_base, key, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "tests.conformance", "-p", "no:cacheprovider", *arguments],
        cwd=ROOT,
        env=os.environ | {"STRIPE_API_BASE": api_base, "STRIPE_TEST_KEY": key},
        capture_output=True,
        text=True,
        timeout=200,
    )


def test_it_keeps_to_the_rate_limit_says_what_it_skips_and_cleans_up(api_base, sandbox, api):
    ran = run(api_base, "sk_test_made_up", "-k", "replaced_whole or minds_case or for_a_day")
    gaps = [later - earlier for earlier, later in pairwise(sandbox.arrivals)]

    assert "2 passed, 1 skipped" in ran.stdout, ran.stdout + ran.stderr
    assert "only a twin can" in ran.stdout
    assert min(gaps) > 1 / 20
    for kind in (api.customers, api.coupons, api.prices, api.test_helpers.test_clocks):
        assert kind.list().data == []
    assert [product.active for product in api.products.list()] == [False]


def test_it_sends_nothing_with_a_live_key(api_base, sandbox):
    ran = run(api_base, "sk_live_made_up")

    assert (ran.returncode, sandbox.actions) == (1, [])
    assert "live key" in ran.stderr
    assert "made_up" not in ran.stdout + ran.stderr


@pytest.mark.parametrize("key", ["", "rk_live_a", "pk_test_a", "sk_test_", "sk_test_a\nb"])
def test_only_a_secret_test_key_will_do(monkeypatch, key):
    monkeypatch.setenv("STRIPE_TEST_KEY", key)

    with pytest.raises(ValueError, match="STRIPE_TEST_KEY"):
        outside_key()
