"""Schemathesis against the running API: no 500, and every answer is as the document says."""

import random
from collections import Counter, defaultdict

import requests
import schemathesis
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.fuzzing import junk
from tests.fuzzing.api_requests import POLICY, calls_stripe, good_body, pinned, with_real_ids
from tests.fuzzing.generating import DEPTH, SEED, cases_of, operations_of
from tests.harness.agents import OWED
from tillproof.infra import rate_limits
from tillproof.infra.settings import settings

# No route lists a 500, so the first of these catches one.
CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
ENDINGS = ("/archive", "/close", "/start-over")


def turn_of(operation):
    """Reads, then writes, then whatever takes away something that the others need."""
    method = operation.method.upper()
    if method == "DELETE":
        return 3, -len(operation.path)
    if method == "PATCH" or operation.path.endswith(ENDINGS):
        return 2, 0
    return (0 if method == "GET" else 1), 0


def requests_for(operation, target):
    chance = random.Random(f"{SEED} {operation.label}")
    known = {**target.ids, "slug": OWED, "name": "rulebook"}
    if "/relay/" in operation.path:
        known["run_id"] = target.org.start_run(known["agent_id"], scenarios=[OWED], relay=True)
        target.org.api.post(f"/runs/{known['run_id']}/stop")
    path = {it.name: known[it.name] for it in operation.path_parameters}
    name = operation.definition.raw["operationId"]

    def case(**parts):
        typed = {"media_type": "application/json"} if "body" in parts else {}
        return operation.Case(path_parameters=path, **parts, **typed)

    def good():
        return {"body": body} if (body := good_body(name, target)) else {}

    yield case(**good())
    if name == "start_draft_from_file":
        query, media_type = (
            {"agent_id": known["agent_id"], "name": "policy.txt"},
            "application/octet-stream",
        )
        yield operation.Case(query=query, body=POLICY.encode(), media_type=media_type)
    for _ in range(2 * DEPTH if good() else 0):
        yield case(body=junk.spoiled(good()["body"], chance))
    for _ in range(DEPTH if operation.query else 0):
        text = chance.choice(junk.TEXTS)[:5000].encode(errors="surrogatepass")
        yield case(query={chance.choice([it.name for it in operation.query]): text}, **good())
    if not (operation.body or operation.query):
        return
    for generated in cases_of(operation, DEPTH):
        generated.path_parameters = path
        generated.query = with_real_ids(generated.query, target.ids)
        generated.body = with_real_ids(generated.body, target.ids)
        if good() and isinstance(generated.body, dict) and generated.body:
            yield case(body=good()["body"] | dict([chance.choice(list(generated.body.items()))]))
        # Bytes cannot be searched for an address.
        if not (good() and isinstance(generated.body, bytes)):
            yield generated


def test_no_request_gets_a_500_or_an_answer_that_breaks_its_schema(service, target):
    api, statuses, faults = target.org.api, defaultdict(Counter), {}
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    operations = [it for it in operations_of(schema) if not calls_stripe(it.method, it.path)]
    rate = f"{settings().api_requests_per_minute}/minute"
    with requests.Session() as session:
        session.trust_env, session.headers["Authorization"] = False, api.headers["Authorization"]
        for operation in sorted(operations, key=turn_of):
            rate_limits.forget("API requests", str(target.org.id), rate)
            for case in requests_for(operation, target):
                case.body = pinned(case.body, target.url)
                response = case.call(service.url, session=session, timeout=60)
                statuses[operation.label][response.status_code] += 1
                try:
                    case.validate_response(response, checks=CHECKS)
                except FailureGroup as group:
                    for it in group.exceptions:
                        sent = ascii((case.query, case.body))[:600]
                        faults[operation.label, it.title, it.message[:200]] = sent
                if response.status_code == 202 and "/runs" in operation.path:
                    api.post(f"/runs/{response.json()['id']}/stop")

    missed = {label: dict(it) for label, it in statuses.items() if min(it) >= 300}
    print(  # noqa: T201 - `make fuzz` shows it
        f"{sum(it.total() for it in statuses.values())} requests. "
        f"{len(statuses) - len(missed)} of {len(statuses)} operations gave a 2xx. Not: {missed}"
    )
    assert not faults, "\n".join(f"{fault}: {sent}" for fault, sent in faults.items())
    assert len(missed) < len(statuses) / 10
