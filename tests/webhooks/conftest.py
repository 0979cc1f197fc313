from contextlib import ExitStack

import pytest

from tests.harness.receivers import Endpoint


@pytest.fixture
def endpoint(org, serve):
    """Makes endpoints, and deletes them before their ports can pass to another test's server."""
    with ExitStack() as cleanup:

        def make(*answer, of=org, **settings):
            made = Endpoint(of, serve, *answer, **settings)
            cleanup.callback(setattr, made, "answer", Endpoint.OK)
            cleanup.callback(of.api.delete, made.path)
            return made

        yield make
