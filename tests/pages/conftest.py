import pytest


@pytest.fixture
def page(visitor, org):
    """Signed in as the organisation's owner."""
    visitor.goto(org.login_url)
    return visitor
