"""Runs these tests against Stripe itself: `STRIPE_TEST_KEY=sk_test_… make conformance`."""

import os
import sys
from pathlib import Path

from tests.conformance.target import OUTSIDE, outside_key

HERE = Path(__file__).parent


def main():
    try:
        outside_key()
    except ValueError as problem:
        sys.exit(str(problem))
    os.environ[OUTSIDE] = os.environ.get("STRIPE_API_BASE") or "https://api.stripe.com"
    sys.stderr.write(f"Testing {os.environ[OUTSIDE]}\n")
    # The usual options allow no network, and the usual fixtures start Tillproof.
    options = ["-o", "addopts=--import-mode=importlib", f"--confcutdir={HERE}"]
    options += ["--disable-plugin-autoload"]
    # A long traceback shows each function's arguments, the key among them.
    command = [sys.executable, "-m", "pytest", HERE, *options, "--tb=short", "-rfEs"]
    os.execv(sys.executable, [*command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
