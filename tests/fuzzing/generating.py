"""How much is generated, and from which seed. `make fuzz` sets both."""

import os
import random

from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode

DEPTH = int(os.environ.get("FUZZ_DEPTH", "1"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))


def operations_of(schema):
    return [found.ok() for found in schema.get_all_operations()]


def examples(strategy, count, salt):
    """Hypothesis starts with the simplest example, so `count` others follow that one."""
    found = []

    @seed(f"{SEED} {salt}")
    @settings(
        max_examples=count + 1,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(example):
        found.append(example)

    collect()
    return found


def cases_of(operation, count):
    """Requests that keep to the operation's schema, and requests that break it."""
    modes = list(GenerationMode) if operation.body or operation.query else [GenerationMode.POSITIVE]
    if DEPTH == 1:
        # Building a strategy costs more than drawing from it.
        modes = [random.Random(f"{SEED} {operation.label}").choice(modes)]
    return [
        it for mode in modes for it in examples(operation.as_strategy(mode), count, operation.label)
    ]
