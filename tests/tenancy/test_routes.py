"""Every route, tried by an outsider. The list comes from the application itself."""

from uuid import uuid4

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from tests.harness.answers import faulted_fields, problem
from tillproof.sandboxes.presence import Presence
from tillproof.web.app import create_api

ROUTES = [
    (method, route.path)
    for route in iter_route_contexts(create_api(Presence()).routes)
    for method in sorted(route.methods or ())
    if method != "HEAD"
]
THE_SAME_FOR_EVERYONE = {"/api/v1/templates/{slug}", "/api/v1/schemas/{name}.json"}
WITH_IDS = [it for it in ROUTES if "{" in it[1] and it[1] not in THE_SAME_FOR_EVERYONE]
LISTS = [path for method, path in ROUTES if method == "GET" and "{" not in path]


def signed_in(service, org):
    """A client that both the API and the pages take for a member of `org`."""
    client = httpx.Client(base_url=service.url, headers=org.api.headers, trust_env=False)
    assert client.get(org.login_url).status_code == 303
    return client


@pytest.fixture(scope="module")
def stranger(service, new_org):
    client = signed_in(service, new_org())
    yield client
    client.close()


@pytest.fixture(scope="module")
def member(service, tenant):
    client = signed_in(service, tenant.org)
    yield client
    client.close()


def test_the_list_has_both_api_routes_and_pages():
    assert {("DELETE", "/api/v1/agents/{agent_id}"), ("GET", "/runs/{run_id}")} <= set(WITH_IDS)


@pytest.mark.parametrize(("method", "route"), WITH_IDS)
def test_another_organisations_id_looks_like_one_that_does_not_exist(
    tenant, stranger, member, browser, method, route
):
    # A route with a new kind of id fails here until `tenant` provides one.
    path = route.format(**tenant.ids)
    unknown = route.format(**{name: uuid4() for name in tenant.ids})
    theirs, nobodys = (stranger.request(method, it, json={}) for it in (path, unknown))
    assert (theirs.status_code, theirs.text) == (404, nobodys.text)
    assert browser.request(method, path, json={}).status_code == (401 if "/api/" in path else 303)
    if method != "DELETE":
        assert member.request(method, path, json={}).is_success


@pytest.mark.parametrize("path", LISTS)
def test_no_list_shows_another_organisation(tenant, stranger, path):
    response = stranger.get(path)
    assert not response.is_error
    for private in (*tenant.ids.values(), "private-agent", "Private Affairs"):
        assert private not in response.text


def test_another_organisations_id_is_unknown_in_a_body_or_a_query(tenant, stranger):
    agent = {"agent_id": tenant.ids["agent_id"]}
    problem(stranger.post("/api/v1/runs", json=agent), 404, "not_found")
    problem(stranger.get("/api/v1/runs", params=agent), 404, "not_found")
    paged = stranger.get("/api/v1/runs", params={"cursor": tenant.ids["run_id"]})
    assert faulted_fields(paged) == ["cursor"]
    assert stranger.get("/api/v1/usage").json()["runs"]["used"] == 0


def test_a_key_rewritten_to_name_another_organisation_is_unknown(tenant, outsider):
    key = outsider.api_key.replace(outsider.id.hex, tenant.org.id.hex)
    response = outsider.api.get("/agents", headers={"Authorization": f"Bearer {key}"})
    problem(response, 401, "invalid_api_key")
