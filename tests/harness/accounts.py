"""People with passwords, and this process's own settings."""

import re
from contextlib import contextmanager

import pytest

from tillproof.accounts import passwords
from tillproof.accounts.service import user_with
from tillproof.infra.database import shared_session
from tillproof.infra.settings import Settings, settings

PASSWORD = "a made-up passphrase"
ANOTHER_PASSWORD = "quite another phrase"


def give_password(email, password=PASSWORD):
    """Make the person if they are new. Returns their address."""
    with shared_session() as session:
        passwords.store(session, user_with(session, email), passwords.hash_of(password))
    return email


def sign_in(client, email, password=PASSWORD, **more):
    return client.submit("/sign-in", {"email": email, "password": password, **more}, follow=False)


def is_signed_in(client):
    return client.get("/account").status_code == 200


def token_in(link):
    return re.search(r"token=([\w-]+)", link)[1]


@contextmanager
def configured(**changes):
    """Change the settings of what runs in this process, such as `open_sign_up=False`."""
    changed = Settings(**{**dict(settings()), **changes})
    with pytest.MonkeyPatch.context() as patch:
        for name in changes:
            patch.setitem(vars(settings()), name, getattr(changed, name))
        yield
