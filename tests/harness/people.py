"""People, who use the pages over plain HTTP. Quicker than a browser, where looks do not matter."""

import html
import re
from uuid import uuid4

import httpx

from tillproof.accounts import sign_in
from tillproof.accounts.models import Membership, Role
from tillproof.accounts.service import user_with
from tillproof.infra.database import tenant_session


def new_email(name="someone"):
    return f"{name}-{uuid4().hex[:10]}@example.com"


def join(org, role, *, email=None, staff=False):
    """Put someone in the organisation. Returns their address and a link that signs them in."""
    email = email or new_email(role)
    with tenant_session(org.id) as session:
        user = user_with(session, email)
        user.is_staff |= staff
        session.merge(Membership(organisation_id=org.id, user_id=user.id, role=Role(role)))
        return email, sign_in.create_link(session, email=email)


def words(response):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class Person(httpx.Client):
    email = None

    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, verify=False, timeout=30)

    def open(self, path, **options):
        return self.get(path, follow_redirects=True, **options)

    def form_token(self):
        # Signed in, every page has a form in its menu. Otherwise this leads to the sign-in form.
        return re.search(r'name="csrf" value="(\w+)"', self.open("/account").text)[1]

    def submit(self, path, data=None, *, follow=True, **options):
        """Send a form as one of our own pages would."""
        data = {"csrf": self.form_token(), **(data or {})}
        return self.post(path, data=data, follow_redirects=follow, **options)
