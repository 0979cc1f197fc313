import pytest


@pytest.fixture
def visitor(person):
    return person()
