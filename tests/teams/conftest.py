import pytest


@pytest.fixture
def owner(person, org):
    return person(org)
