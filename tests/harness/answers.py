"""Reading what the API answers."""


def problem(response, status, code):
    """Assert that the response is this RFC 9457 problem, and return it."""
    assert response.status_code == status, response.text[:500]
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert (body["status"], body["code"]) == (status, code)
    assert body["detail"]
    return body


def faulted_fields(response):
    return [error["field"] for error in problem(response, 422, "invalid_input")["errors"]]


def outcome(graded):
    """The verdict and reason code of a run, a scenario or an attempt."""
    return graded["verdict"], graded["reason"] and graded["reason"]["code"]


def outcomes(run):
    return {result["scenario"]: outcome(result) for result in run["results"]}


def verdicts(run):
    return {it["scenario"]: it["verdict"] for it in run["results"]}


def failed_codes(graded):
    return [check["code"] for check in graded["checks"] if check["status"] == "failed"]
