"""Fixtures that the twin's own tests share with the conformance tests."""

import pytest
import stripe

from tests.twin.server import serving_twin


@pytest.fixture(scope="session")
def twin_server():
    with serving_twin() as server:
        yield server


@pytest.fixture
def refused():
    """Make an SDK call that must fail, and give its error."""

    def refused(method, *args, **options) -> stripe.StripeError:
        with pytest.raises(stripe.StripeError) as caught:
            method(*args, **options)
        return caught.value

    return refused
