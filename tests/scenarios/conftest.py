import pytest

from tillproof.accounts.access import Caller
from tillproof.scenarios import service as scenarios


@pytest.fixture
def approve(org):
    """Approves a scenario as a signed-in person would, without going through its page."""
    person = Caller(
        organisation_id=org.id, name="Someone", scopes=frozenset(), suspended=False, user_id=org.id
    )

    def approve(saved):
        with person.session() as session:
            scenarios.approve(session, saved["id"], version=saved["version"], by=person)
        return saved

    return approve
