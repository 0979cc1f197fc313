"""What the API says of itself, and of the scenarios that it can run."""

import httpx
import jsonschema

from tests.harness.answers import problem


def test_every_suite_is_made_of_listed_templates(org):
    templates = org.api.get("/templates").json()["data"]
    suites = {it["slug"]: it["scenarios"] for it in org.api.get("/suites").json()["data"]}
    sizes = {
        "standard": 25,
        "templates": 22,
        "refunds": 11,
        "cancellations": 11,
        "boundaries": 3,
        "plan_changes": 4,
    }
    assert sizes.items() <= {slug: len(scenarios) for slug, scenarios in suites.items()}.items()
    for suite, scenarios in suites.items():
        assert scenarios == [it["slug"] for it in templates if suite in it["suites"]]


def test_templates_and_rulebooks_fit_the_published_schemas(service, org):
    def validator(name):
        schema = httpx.get(f"{service.url}/api/v1/schemas/{name}.json", trust_env=False).json()
        return jsonschema.Draft202012Validator(schema)

    scenario, rulebook = validator("scenario"), validator("rulebook")
    for template in org.api.get("/templates").json()["data"]:
        scenario.validate(org.api.get(f"/templates/{template['slug']}").json()["definition"])
    rulebook.validate(org.api.post("/rulebooks/preview", json={}).json()["rules"])
    assert not rulebook.is_valid({"refnds": {}})


def test_the_openapi_document_is_whole_and_tells_the_truth_about_keys(service):
    with httpx.Client(base_url=service.url, trust_env=False, timeout=30) as keyless:
        document = keyless.get("/api/v1/openapi.json").json()
        assert {ref.rpartition("/")[2] for ref in _references(document)} <= set(
            document["components"]["schemas"]
        )
        open_to_all = []
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                assert list(operation["responses"]["4XX"]["content"]) == [
                    "application/problem+json"
                ]
                assert "422" not in operation["responses"]
                if "security" in operation:
                    problem(keyless.request(method, path, json={}), 401, "invalid_api_key")
                else:
                    open_to_all.append(path)
    schemas = ("hooks/request", "hooks/answer", "{name}")
    assert open_to_all == [f"/api/v1/schemas/{it}.json" for it in schemas]


def test_health_needs_no_key(service):
    response = httpx.get(f"{service.url}/healthz", trust_env=False)
    assert (response.status_code, response.json()) == (200, {"status": "ok"})


def test_the_worker_starts_without_a_warning_about_root(service):
    assert "SecurityWarning" not in (service.data_dir.logs / "worker.log").read_text()


def _references(node):
    if isinstance(node, dict):
        if "$ref" in node:
            yield node["$ref"]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _references(child)
