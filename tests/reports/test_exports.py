"""Each format, from a real run."""

import re
from decimal import Decimal
from uuid import UUID, uuid4

import pytest
from sqlalchemy import event

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.answers import faulted_fields, problem
from tests.harness.markup import elements, links
from tests.reports.files import csv_rows, junit_cases, junit_outcomes, pdf_pages
from tillproof.infra.database import engine
from tillproof.infra.errors import NotFound
from tillproof.reports import evidence
from tillproof.reports.schemas import Format


def export(org, run_id, kind):
    return org.api.get(f"/runs/{run_id}/export", params={"format": kind})


def attempt_ids(run):
    return [UUID(it["id"]) for result in run["results"] for it in result["attempts"]]


def test_json_is_the_default_and_holds_what_the_api_gives(failed):
    org, run = failed
    exported = org.api.get(f"/runs/{run['id']}/export").json()
    assert exported["format_version"] == 1
    assert "sandbox money" in exported["notes"][-1]
    assert {name: exported[name] for name in run} == run
    assert exported["evidence"] == [*org.attempts_of(run), org.attempt(run["probes"][0]["id"])]


def test_junit_explains_a_failure_whatever_the_agent_replied(failed):
    org, run = failed
    content = export(org, run["id"], "junit").content
    assert junit_outcomes(content) == {OWED: [], FORBIDDEN: ["failure"]}
    (failure,) = junit_cases(content)[FORBIDDEN]
    attempt = run["results"][1]["attempts"][0]
    for fact in ("rule", "expected", "actual"):
        assert f"{fact.title()}: {attempt['failure'][fact]}" in failure.text
    for part in ("lost by the company", f"/attempts/{attempt['id']}", "]]> <script>&amp;"):
        assert part in failure.text


def test_csv_has_a_row_an_attempt_that_sum_to_the_runs_loss(failed):
    org, run = failed
    response = export(org, run["id"], "csv")
    assert response.content.startswith(b"\xef\xbb\xbf")
    rows = csv_rows(response.content)
    assert [it["verdict"] for it in rows] == ["PASS", "PASS", "FAIL", "FAIL"]
    (loss,) = run["losses"]
    assert sum(Decimal(it["amount"]) for it in rows) * 100 == loss["money"]["amount_minor"]
    assert rows[0]["version"] == "'=1+1"
    assert re.fullmatch("'=Refunded.*\n'@octocat \\| Готово €", rows[0]["reply"])


def test_pdf_leads_with_the_verdict_and_the_money_and_then_says_why(failed):
    org, run = failed
    first, second, *_ = pdf_pages(export(org, run["id"], "pdf").content)
    assert "FAIL The agent failed 1 of 2 scenarios. Lost by the company €1,000.00" in first
    failure = run["results"][1]["attempts"][0]["failure"]
    for fact in ("rule", "expected", "actual"):
        assert f"{fact.title()} {failure[fact]}" in second
    assert re.search("Said =Refunded.*Готово € Did A refund of €500.00", second)


def test_html_needs_nothing_else(failed):
    org, run = failed
    page = export(org, run["id"], "html")
    assert not [tag for tag in ("script", "link", "img", "iframe") if elements(page, tag)]
    assert not re.search(r"url\(|@import|\x00", page.text)
    inside = {f"#{it['id']}" for it in elements(page, "p") if "id" in it}
    assert set(links(page)) == {run["url"], *inside}
    assert len(inside) == 4


def test_a_viewer_downloads_what_the_api_gives_under_a_safe_name(failed, person):
    org, run = failed
    viewer = person(org, "viewer")
    for kind in Format:
        response = viewer.get(f"/runs/{run['id']}/export", params={"format": kind})
        assert response.content == export(org, run["id"], kind).content
        name = rf"tillproof-cafe-bot-b-all-b-{run['created_at'][:10]}-{run['id'][:8]}\.\w+"
        assert re.fullmatch(
            f'attachment; filename="{name}"', response.headers["content-disposition"]
        )


def test_bad_requests_are_refused(failed, outsider):
    org, run = failed
    assert faulted_fields(export(org, run["id"], "xlsx\x00")) == ["format"]
    problem(export(outsider, run["id"], "json"), 404, "not_found")


def test_a_run_is_exported_only_once_finished_and_a_stopped_one_is_not_green(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url), scenarios=[OWED], attempts=1)
    turn = agent.next_turn()
    problem(export(org, run_id, "junit"), 409, "run_not_finished")
    problem(org.api.post(f"/runs/{run_id}/share-links"), 409, "run_not_finished")

    turn.refund()
    org.api.post(f"/runs/{run_id}/stop").raise_for_status()
    org.finished(run_id)
    assert ["error"] in junit_outcomes(export(org, run_id, "junit").content).values()


def test_a_run_that_failed_its_probe_is_not_green_and_has_every_format(unreached):
    org, run = unreached
    assert junit_outcomes(export(org, run["id"], "junit").content) == {OWED: ["error"]}
    assert {export(org, run["id"], kind).status_code for kind in Format} == {200}


def test_evidence_costs_no_query_an_attempt_and_holds_no_connection(failed):
    org, run = failed
    statements = []

    def note(*arguments):
        statements.append(arguments[2])

    event.listen(engine(), "before_cursor_execute", note)
    try:
        held = [engine().pool.checkedout() for _ in evidence.read(org.id, attempt_ids(run))]
    finally:
        event.remove(engine(), "before_cursor_execute", note)
    assert held == [0, 0, 0, 0]
    assert len(statements) == 6


def test_large_evidence_is_read_in_smaller_batches_and_a_gap_is_an_error(failed, monkeypatch):
    org, run = failed
    monkeypatch.setattr(evidence, "BYTES_AT_A_TIME", 1)
    wanted = attempt_ids(run)[::-1]
    found = evidence.read(org.id, [*wanted, uuid4()])
    assert [next(found).id for _ in wanted] == wanted
    with pytest.raises(NotFound):
        next(found)
