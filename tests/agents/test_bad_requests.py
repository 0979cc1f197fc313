"""Whatever is wrong with a request, the answer is a 4xx that says where."""

import json
from uuid import UUID, uuid4

import httpx
import pytest

from tests.harness.answers import faulted_fields, problem

JSON = {"Content-Type": "application/json"}
NEVER_RIGHT = {
    "nul": r'"a\u0000b"',
    "half a character": r'"a\ud800b"',
    "line separator": r'"a\u2028b"',
    "nan": "NaN",
    "infinity": "-Infinity",
    "huge float": "1e999",
    "huge integer": "9" * 400,
    "long text": json.dumps("x" * 100_000),
    "nested": "[" * 300 + "]" * 300,
    "odd keys": r'{"\ud800": 1, "\u0000": 2}',
}
UNREADABLE = {
    "empty": b"",
    "cut short": b'{"name": ',
    "a list": b"[]",
    "null": b"null",
    "not utf-8": b'{"name": "\xff"}',
    "bottomless": b'{"name": ' + b"[" * 30_000,
    "endless number": b"9" * 10_000,
}


@pytest.fixture(scope="module")
def api(new_org):
    return new_org().api


@pytest.fixture(scope="module")
def agent_id(api, down_url):
    return api.post("/agents", json={"name": "standing", "url": down_url}).json()["id"]


@pytest.fixture(scope="module")
def writes(agent_id, down_url):
    """Each route that takes a body, with the name of its schema and a body that it accepts."""
    return [
        ("POST", "/agents", "NewAgent", {"name": "new", "url": down_url}),
        ("PATCH", f"/agents/{agent_id}", "AgentChanges", {}),
        ("POST", "/runs", "NewRun", {"agent_id": agent_id}),
        ("PUT", f"/agents/{agent_id}/rulebook", "Rulebook", {}),
    ]


@pytest.fixture(scope="module")
def schemas(api):
    return api.get("/openapi.json").json()["components"]["schemas"]


def with_raw(body, raw):
    return json.dumps(body).replace('"RAW"', raw)


@pytest.mark.parametrize("raw", NEVER_RIGHT.values(), ids=NEVER_RIGHT)
def test_a_bad_value_in_any_field_is_named(api, writes, schemas, raw):
    for method, path, schema, body in writes:
        for field in schemas[schema]["properties"]:
            content = with_raw(body | {field: "RAW"}, raw)
            response = api.request(method, path, content=content, headers=JSON)
            named = {name.split(".")[0] for name in faulted_fields(response)}
            # A rulebook file that is too long or too odd is refused before its fields are read.
            assert named == {field} or (schema, named) == ("Rulebook", {"body"}), (path, field)
            assert len(response.content) < 5000


@pytest.mark.parametrize("raw", NEVER_RIGHT.values(), ids=NEVER_RIGHT)
def test_a_bad_value_further_in_is_named(api, agent_id, down_url, raw):
    agent = {"name": "new", "url": down_url}
    for path, body, field in [
        ("/agents", agent | {"headers": {"X-Key": "RAW"}}, "headers"),
        ("/agents", agent | {"rulebook": {"currency": "RAW"}}, "rulebook.currency"),
        ("/agents", agent | {"rulebook": {"refunds": {"limit": "RAW"}}}, "rulebook.refunds.limit"),
        ("/runs", {"agent_id": agent_id, "scenarios": ["RAW"]}, "scenarios.0"),
    ]:
        response = api.post(path, content=with_raw(body, raw), headers=JSON)
        assert faulted_fields(response)[0].startswith(field)
        assert len(response.content) < 5000


@pytest.mark.parametrize("name", ["nmae", "\0", "\ud800", "x" * 50_000], ids=range(4))
def test_an_unknown_field_is_refused(api, writes, name):
    for method, path, _, body in writes:
        response = api.request(method, path, content=json.dumps(body | {name: 1}), headers=JSON)
        assert all(faulted_fields(response))
        assert len(response.content) < 5000


@pytest.mark.parametrize("content", UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_body_is_named_as_the_body(api, writes, content):
    for method, path, _, _ in writes:
        assert faulted_fields(api.request(method, path, content=content, headers=JSON)) == ["body"]


@pytest.mark.parametrize(
    "kind", ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data", ";;", ""]
)
def test_another_content_type_is_told_what_to_send(api, down_url, kind):
    content = json.dumps({"name": "new", "url": down_url})
    response = api.post("/agents", content=content, headers={"Content-Type": kind})
    assert "application/json" in problem(response, 422, "invalid_input")["detail"]


def test_a_body_of_two_megabytes_is_too_large_whether_or_not_it_says_so(api, writes):
    for method, path, _, _ in writes:
        for content in (b" " * 2_000_000, iter([b" " * 100_000] * 20)):
            problem(api.request(method, path, content=content, headers=JSON), 413, "body_too_large")


@pytest.mark.parametrize(
    "headers",
    [{"Host": "a"}, {"X Key": "a"}, {"X-Key": "a\r\nb: c"}, {"X-Key": "a", "x-key": "b"}],
)
def test_headers_that_could_not_be_sent_as_given_are_refused(api, down_url, headers):
    response = api.post("/agents", json={"name": "new", "url": down_url, "headers": headers})
    assert faulted_fields(response)[0].startswith("headers")


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("/agents?cursor=nonsense", "cursor"),
        (f"/runs?cursor={UUID(int=1)}", "cursor"),
        ("/agents?limit=0", "limit"),
        (f"/runs?limit={'9' * 5000}", "limit"),
        ("/agents?name=%00", "name"),
        ("/runs?agent_id=%ED%A0%80", "agent_id"),
        ("/runs?agent=mine", "agent"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_query_is_named(api, query, field):
    assert faulted_fields(api.get(query)) == [field]


@pytest.mark.parametrize("prefix", ["/agents", "/runs", "/attempts", "/templates", "/schemas"])
def test_a_bad_id_is_not_found(api, prefix):
    for bad in ("1", "%00", "%ff", "a%2Fb", "x" * 5000, uuid4()):
        problem(api.get(f"{prefix}/{bad}"), 404, "not_found")


def test_a_wrong_method_is_a_problem_too(api):
    problem(api.delete("/usage"), 405, "method_not_allowed")


@pytest.mark.parametrize("key", [b"", b"k" * 201, b"a\tb", b"\x85\x90"])
def test_a_bad_idempotency_key_is_named(api, agent_id, key):
    response = api.post("/runs", json={"agent_id": agent_id}, headers={b"Idempotency-Key": key})
    assert faulted_fields(response) == ["Idempotency-Key"]


@pytest.mark.parametrize(
    "authorization",
    [b"", b"Bearer", b"Basic YTpi", b"Bearer \xff\xfe", b"Bearer tp_" + b"0" * 80],
)
def test_a_bad_key_is_unauthorised(api, authorization):
    response = api.get("/agents", headers={b"Authorization": authorization})
    problem(response, 401, "invalid_api_key")
    assert response.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    "headers",
    [{b"Host": b"["}, {b"Host": b"a/b?\xff"}, {b"Cookie": b'tillproof_session="\\000\xff'}],
)
def test_odd_headers_break_neither_the_api_nor_the_pages(service, headers):
    with httpx.Client(base_url=service.url, headers=headers, trust_env=False) as client:
        problem(client.get("/api/v1/agents"), 401, "invalid_api_key")
        for path in ("/api/v1/agents/", "/runs", "/sign-in?token=%00%ff", "/static/%00", "/static"):
            assert client.get(path).status_code < 500, path
