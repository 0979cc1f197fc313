from playwright.sync_api import expect

from tests.harness.agents import OWED, refunds
from tests.harness.looks import check_page
from tests.harness.service import owner_connection
from tillproof.privacy import pruning


def test_an_owner_is_asked_before_a_shorter_period_deletes_runs(page, org, scripted, service):
    run = org.run(org.add_agent(scripted(refunds).url), scenarios=[OWED], attempts=1)
    with owner_connection(service) as database:
        then = "now() - interval '40 days'"
        query = f"UPDATE runs SET created_at = {then}, finished_at = {then} WHERE id = %s"
        database.execute(query, [run["id"]])

    page.goto(f"/runs/{run['id']}")
    page.get_by_role("link", name="Kept until").click()
    page.get_by_label("Days to keep a run").fill("30")
    page.get_by_role("button", name="Save period").click()
    check_page(page, "retention-warning")
    page.get_by_role("button", name="Delete 1 run").click()
    expect(page.locator("#retention")).to_contain_text("deleted 30 days after")
    check_page(page, "retention")
    pruning.prune(org.id)
    assert org.api.get(f"/runs/{run['id']}").status_code == 404
