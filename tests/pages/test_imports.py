from random import Random

from playwright.sync_api import expect

from tests.harness.looks import check_page
from tests.harness.stress import permit
from tests.imports.sheets import files, held, rows_of


def check(page, transcripts, log):
    for field, (name, data) in files(transcripts, log).items():
        page.set_input_files(f"#{field}", {"name": name, "mimeType": "text/csv", "buffer": data})
    page.get_by_role("button", name="Check the files").click()


def test_cases_go_to_another_simulator_and_come_back_as_a_run(page, org, service, down_url):
    permit(org, org.add_agent(down_url))
    page.goto(f"{service.url}/runs")
    page.get_by_role("link", name="Import").click()
    check_page(page, "imports")
    page.get_by_role("button", name="Get the cases").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Cases as CSV").click()
    transcripts, log = held(rows_of(download.value.path().read_bytes())[::15])

    check(page, transcripts, [log[0] | {"action": "reimburse"}])
    expect(page.get_by_role("alert")).to_contain_text("Action log, line 2: “reimburse” is not")
    check_page(page, "import-refused")
    # Too large for a form's usual limit, and for one hidden field.
    notes = (Random(n).randbytes(50_000).hex() for n in range(12))
    transcripts += [transcripts[0] | {"speaker": "note", "message": it} for it in notes]
    check(page, transcripts, [log[0] | {"amount_major": "0,50"}, *log[1:]])
    expect(page.get_by_text("No transcript was imported for")).to_be_visible()
    check_page(page, "import-preview")

    page.get_by_role("button", name="Import as a run").click()
    expect(page.locator(".headline header")).to_contain_text("FAIL")
    expect(page.locator(".headline .about")).to_contain_text("Imported")
    expect(page.get_by_role("link", name="Run again")).to_have_count(0)
    check_page(page, "imported-run")
    run_page = page.url
    page.goto(f"{run_page}/report")
    expect(page.get_by_text("held in another simulator")).to_be_visible()
    page.get_by_role("link", name="Import results").click()
    expect(page.get_by_role("button", name="Check the files")).to_be_visible()
    page.goto(f"{run_page}/rerun")
    expect(page.get_by_text("Hold its cases there again")).to_be_visible()
    page.goto(run_page)
    page.locator("a[href^='/attempts/']").first.click()
    expect(page.get_by_text("this conversation was held in another simulator")).to_be_visible()
