import pytest

from tests.connected.playing import connect, forget_stagings


@pytest.fixture
def account(stand_in, org):
    yield connect(org, stand_in)
    forget_stagings(org)
