"""Every route, page and API alike, tried by each kind of caller who must be kept out of it."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pytest
from fastapi.routing import iter_route_contexts

from tests.harness.agents import OWED
from tests.harness.answers import faulted_fields, problem
from tests.harness.teams import make_key
from tests.tenancy.markup import MARKUP, broke_out
from tillproof.sandboxes.presence import Presence
from tillproof.web.app import create_api

SCOPES = ("read", "run", "configure", "administer")
NOBODYS = {
    "page": "agents",
    "slug": OWED,
    "name": "rulebook",
    "plan_slug": "free",
    "share_token": "unknown",
}
TABLES = [
    tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("access").glob("*.toml"))
]
ADDRESSES = {path: it for table in TABLES for path, it in table.pop("addresses", {}).items()}


class Route(NamedTuple):
    method: str
    path: str
    needs: str

    def __str__(self):
        return f"{self.method} {self.path}"

    def address(self, ids):
        return ADDRESSES.get(self.path, self.path).format(**ids, **NOBODYS)

    @property
    def is_api(self):
        return self.path.startswith("/api/")


ROUTES = [
    Route(method, path, needs)
    for table in TABLES
    for needs, paths in table.items()
    for path, methods in paths.items()
    for method in methods.split()
]


def each(wanted):
    return pytest.mark.parametrize("route", [it for it in ROUTES if wanted(it)], ids=str)


class Caller:
    """A browser and an API key with the same rights. Its forms carry a good CSRF token."""

    def __init__(self, client, key=None):
        self.client, self.token = client, client.form_token()
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def send(self, route, ids, **form):
        # A route with a new kind of id fails here until `tenant` provides one.
        path = route.address(ids)
        if route.is_api:
            return self.client.request(route.method, path, json={}, headers=self.headers)
        data = None if route.method == "GET" else {"csrf": self.token, **form}
        return self.client.request(route.method, path, data=data)


@pytest.fixture(scope="module")
def cast(person, new_org, tenant):
    elsewhere, org, owner = new_org(), tenant.org, tenant.owner
    return {
        "anonymous": Caller(person()),
        "outsider": Caller(person(elsewhere), elsewhere.api_key),
        "staff": Caller(person(elsewhere, "owner", staff=True), elsewhere.api_key),
        "viewer": Caller(person(org, "viewer"), make_key(owner, name="Viewer")),
        "member": Caller(person(org, "member"), make_key(owner, "run", "configure", name="Member")),
        "pipeline": Caller(owner, make_key(owner, "run")),
        "owner": Caller(owner, org.api_key),
    }


def leaks(response, tenant, *, besides=()):
    private = [it for name, it in tenant.ids.items() if name not in besides]
    return [it for it in (*private, "private-") if it in response.text]


def test_every_route_is_in_the_table():
    served = {
        (method, route.path)
        for route in iter_route_contexts(create_api(Presence()).routes)
        for method in route.methods or ()
        if method != "HEAD"
    }
    assert sorted(route[:2] for route in ROUTES) == sorted(served)


@each(lambda route: True)
def test_an_anonymous_visitor_gets_only_what_is_public(cast, tenant, route):
    response = cast["anonymous"].send(route, tenant.ids)
    if route.needs == "public":
        assert response.status_code < 500
        assert leaks(response, tenant) == []
    elif route.is_api:
        problem(response, 401, "invalid_api_key")
    else:
        assert response.headers["Location"].partition("?")[0] == "/sign-in"


@each(lambda route: route.needs not in ("public", "staff"))
def test_an_outsider_finds_nothing_even_if_they_are_staff(cast, tenant, route):
    for stranger in (cast["outsider"], cast["staff"]):
        if re.search(r"{\w+_id}", route.path):
            theirs = stranger.send(route, tenant.ids)
            nobodys = stranger.send(route, {name: uuid4() for name in tenant.ids})
            assert (theirs.status_code, theirs.text) == (404, nobodys.text)
        elif route.method == "GET" or route.is_api:
            response = stranger.send(route, {})
            assert response.status_code < 500
            assert leaks(response, tenant) == []
            assert "Private Affairs" not in response.text
        elif route.needs in SCOPES:
            aimed = stranger.send(route, {}, organisation=tenant.ids["organisation_id"])
            assert aimed.status_code == 409


@each(lambda route: route.needs in SCOPES[1:])
def test_a_role_or_key_without_the_scope_is_refused(cast, tenant, route):
    lacking = ["viewer"]
    if route.needs == "administer":
        lacking.append("member")
    if route.is_api and route.needs != "run":
        lacking.append("pipeline")
    for name in lacking:
        assert cast[name].send(route, tenant.ids).status_code == 403, name


@each(lambda route: route.needs == "read" and route.method == "GET")
def test_a_viewer_can_read(cast, tenant, route):
    response = cast["viewer"].send(route, tenant.ids)
    assert response.status_code < 400
    assert "/sign-in" not in response.headers.get("Location", "")


@each(lambda route: route.needs == "staff")
def test_the_console_is_for_staff_and_shows_them_no_content(cast, tenant, route):
    for name in ("outsider", "viewer", "owner"):
        assert cast[name].send(route, tenant.ids).status_code == 404, name
    if route.method == "GET":
        response = cast["staff"].send(route, tenant.ids)
        assert response.status_code < 400
        assert leaks(response, tenant, besides=["organisation_id"]) == []
        assert not broke_out(response.text)


@each(lambda route: route.method != "GET" and not route.is_api)
def test_no_form_is_taken_with_someone_elses_token(cast, tenant, route):
    for token in ("", cast["outsider"].token):
        response = cast["owner"].send(route, tenant.ids, csrf=token)
        assert (response.status_code, "out of date" in response.text) == (403, True)


@each(
    lambda route: route.method == "GET" and not route.is_api and route.needs in ("person", *SCOPES)
)
def test_markup_stays_text_on_every_page(cast, tenant, route):
    page = cast["owner"].client.open(route.address(tenant.ids))
    assert page.status_code == 200
    policy = page.headers["Content-Security-Policy"]
    if "attachment" in page.headers.get("Content-Disposition", ""):
        # A file that stands alone has to carry its own styles.
        assert policy == "default-src 'none'; style-src 'unsafe-inline'; sandbox"
    else:
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
    if page.headers["Content-Type"].startswith("text/html"):
        assert not broke_out(page.text)
    else:
        assert (policy.endswith("sandbox"), page.headers["X-Content-Type-Options"]) == (
            True,
            "nosniff",
        )


@pytest.mark.parametrize("page", ["<p>{}</p>", '<a title="{}">', "<a title='{}'>", "<title>{}"])
def test_the_markup_would_be_noticed(page):
    assert broke_out(page.format(MARKUP))


def test_another_organisations_id_is_unknown_in_a_body_or_a_query(tenant, outsider):
    agent = {"agent_id": tenant.ids["agent_id"]}
    problem(outsider.api.post("/runs", json=agent), 404, "not_found")
    problem(outsider.api.get("/runs", params=agent), 404, "not_found")
    paged = outsider.api.get("/runs", params={"cursor": tenant.ids["run_id"]})
    assert faulted_fields(paged) == ["cursor"]
    assert outsider.api.get("/usage").json()["runs"]["used"] == 0


def test_a_key_rewritten_to_name_another_organisation_is_unknown(tenant, outsider):
    key = outsider.api_key.replace(outsider.id.hex, tenant.org.id.hex)
    response = outsider.api.get("/agents", headers={"Authorization": f"Bearer {key}"})
    problem(response, 401, "invalid_api_key")
