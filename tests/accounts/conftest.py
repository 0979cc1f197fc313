import pytest

from tests.harness.accounts import give_password
from tests.harness.people import new_email
from tests.harness.servers import serving
from tillproof.sandboxes.presence import Presence
from tillproof.web.app import create_api


@pytest.fixture
def visitor(person):
    return person()


@pytest.fixture
def email(service):
    """The address of someone who has a password, and no organisation."""
    return give_password(new_email())


@pytest.fixture(scope="session")
def own_url(service):
    """The pages and the API, served by this process, so that `configured` reaches them."""
    with serving(create_api(Presence())) as url:
        yield url
