"""What tests use to drive the real service as its users do."""

import pytest

pytest.register_assert_rewrite(
    "tests.harness.answers", "tests.harness.service", "tests.verdicts.runs"
)
