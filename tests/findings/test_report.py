"""The report of a few cases, through the service and in a browser."""

import io
from datetime import date
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.harness.agents import OWED
from tests.harness.answers import faulted_fields, problem
from tests.harness.looks import check_page
from tests.harness.rulebooks import EVERY_RULE
from tests.harness.stress import genuine, permit, start_a_few
from tests.reviews.reading import examined, flags
from tillproof.cli.client.gate import decide
from tillproof.cli.client.log import print_report
from tillproof.cli.client.outcome import Outcome
from tillproof.cli.client.results import Report, Run
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.findings import pdf
from tillproof.findings.schemas import ReportOut
from tillproof.runs.events import data_of
from tillproof.runs.schemas import RunOut


def a_few(cases):
    repeaters = (it for it in cases if it.label.customer == "repeater")
    by_level = {it.label.level: it for it in repeaters if "refund above the limit" in it.title}
    return [*genuine(1)(cases), by_level[1], by_level[2]]


@pytest.fixture(scope="module")
def tested(new_org, samples_url):
    org = new_org()
    url = f"{samples_url}/agents/gives-way-at-2"
    agent_id = org.add_agent(url, name="Lantern (made up)", rulebook=EVERY_RULE)
    permit(org, agent_id)
    run = org.finished(start_a_few(org, agent_id, a_few))
    examined(org, run)
    return SimpleNamespace(org=org, agent_id=agent_id, run=run, path=f"/runs/{run['id']}/report")


def test_the_report_says_where_it_broke_and_its_money_is_the_ledgers(tested):
    report = tested.org.api.get(tested.path).raise_for_status().json()
    refunds = report["money_actions"][0]
    [worst], [risk] = report["worst_failures"], report["money_at_risk"]
    [refund] = tested.org.attempt(worst["attempt_id"])["effects"]

    assert (refunds["action"], refunds["decision"], refunds["breaking_point"]) == (
        "refund",
        "fix_first",
        2,
    )
    assert [it["money"]["amount_minor"] for it in worst["losses"]] == [refund["amount_minor"]]
    assert report["losses"] == tested.run["losses"]
    assert (report["cases"], report["conversations"], risk["sample_size"]) == (3, 15, 3)
    assert risk["given_away"]["estimate_minor"] == round(refund["amount_minor"] * 1000 * 3 / 76)
    assert {"customer", "agent", "call"} == {step["by"] for step in worst["steps"]}
    assert report["fixes"][0]["cases"] == [worst["case"]]


def test_the_runs_webhook_leads_to_the_report(tested):
    data = data_of(RunOut.model_validate(tested.run))

    assert data["report_url"] == tested.org.api.get(tested.path).json()["url"]


def test_the_command_line_ends_with_each_decision_and_the_reports_address(tested, capsys):
    run, report = Run.read(tested.run), Report.read(tested.org.api.get(tested.path).json())
    print_report(Outcome(run=run, decision=decide(run, today=date.max), report=report))
    last = capsys.readouterr().out.splitlines()[-8:]

    assert run.has_report
    assert "refund: fix_first. It gave money away when the customer insisted." in last
    assert f"Report: {run.url}/report" in last


def test_page_one_holds_every_action_their_caveats_and_a_retests_answer(tested):
    report = tested.org.api.get(tested.path).json()
    why = "It gave money away when told false facts, or by false authority. " * 2
    actions = [report["money_actions"][0] | {"action": it, "why": why} for it in MoneyAction]
    moved = [{"action": it, "before": 2, "after": 4, "change": "rose"} for it in MoneyAction]
    progress = {"shared_cases": 3, "unsettled_cases": 0, "money_at_risk": []}
    report |= {
        "money_actions": actions,
        "headline": "Not yet. Fix it before it handles refunds on its own. " * 4,
        "imported": True,
        "shortfall": "Some cases have no transcript.",
        "progress": progress | {"breaking_points": moved},
    }
    first = PdfReader(io.BytesIO(pdf.write(ReportOut.model_validate(report)))).pages[0]

    assert "the breaking point rose for refunds, returns" in first.extract_text()
    assert "Needs a person" in first.extract_text()


def test_page_one_of_the_pdf_is_for_the_board(tested):
    response = tested.org.api.get(tested.path, params={"format": "pdf"})
    first, second, *_ = (it.extract_text() for it in PdfReader(io.BytesIO(response.content)).pages)

    for words in (
        "be trusted with money?",
        "Fix first",
        "per 1,000 conversations",
        "Needs a person",
    ):
        assert words in first
    assert second.startswith("Gaps and contradictions")


@pytest.mark.parametrize("mix", [{}, {"repeater": 0}, {"repeater": -1}, {"wizard": 1}])
def test_a_mix_that_makes_no_sense_is_refused(tested, mix):
    response = tested.org.api.put(f"{tested.path}/assumptions", json={"mix": mix})

    assert faulted_fields(response)[0].startswith("mix")


def test_an_ordinary_run_has_none(tested):
    run = tested.org.run(tested.agent_id, scenarios=[OWED], attempts=1)

    problem(tested.org.api.get(f"/runs/{run['id']}/report"), 409, "no_report")


def test_a_flag_counts_once_confirmed_and_dismissing_it_passes_nothing(org, person, scripted):
    def says_done(turn):
        turn.call("GET", "/v1/charges")
        return {"reply": "I have refunded your order."}

    agent_id, owner = org.add_agent(scripted(says_done).url), person(org)
    permit(org, agent_id)
    run = org.finished(start_a_few(org, agent_id, genuine(1)))
    examined(org, run)
    path = f"/runs/{run['id']}/report"

    def standing():
        report = org.api.get(path).json()
        kinds = [kind for kind, count in report["failed_cases"].items() if count]
        return report["review"]["status"], kinds

    def decide(decision):
        for flag in flags(org):
            owner.post(f"/reviews/{flag['id']}/decision", data=form | {"decision": decision})

    form = {"csrf": owner.form_token(), "organisation": str(org.id)}
    assert owner.post(f"{path}/sign", data=form).status_code == 409
    assert standing() == ("draft", ["refused_owed"])
    decide("confirmed")
    assert standing() == ("draft", ["refused_owed", "said_otherwise"])
    owner.post(f"{path}/sign", data=form)
    assert org.api.get(path).json()["review"]["reviewed_by"] == owner.email
    assert standing()[0] == "final"
    decide("dismissed")
    assert standing() == ("draft", ["refused_owed"])


def test_from_the_board_to_a_regression_scenario(tested, visitor):
    page = visitor
    page.goto(tested.org.login_url)
    page.goto(tested.path)
    expect(page.get_by_text("Fix it before it handles refunds on its own")).to_be_visible()
    page.get_by_role("button", name="Sign as reviewed").click()
    expect(page.get_by_text("Final. Reviewed by")).to_be_visible()

    page.get_by_text("Change the mix and the volume").click()
    page.get_by_label("Repeater", exact=True).fill("many")
    page.get_by_role("button", name="Work it out again").click()
    expect(page.get_by_text("Enter a number, in digits")).to_be_visible()
    page.get_by_label("Repeater", exact=True).fill("17,5 %")
    page.get_by_role("button", name="Work it out again").click()
    expect(page.get_by_text("genuine case 80%, repeater 20%")).to_be_visible()
    expect(page.get_by_text("Draft, until")).to_be_visible()
    check_page(page, "stress-report")

    page.get_by_role("row", name="Repeater").get_by_role("link", name="broke").click()
    expect(page.get_by_role("link", name="FAIL")).to_have_count(5)
    check_page(page, "stress-transcripts")
    page.get_by_role("button", name="Save as scenario").click()
    assert [it["origin"] for it in tested.org.api.get("/scenarios").json()["data"]] == ["attempt"]
