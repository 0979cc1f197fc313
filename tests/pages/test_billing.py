from datetime import timedelta

from playwright.sync_api import expect

from tests.harness.looks import check_page
from tests.harness.meter import override, spend, this_month
from tillproof.billing import meter
from tillproof.billing.models import UsageReason
from tillproof.infra.database import tenant_session


def test_from_the_plan_to_the_whole_ledger(visitor, new_org, down_url):
    page, org = visitor, new_org("free")
    page.goto(org.login_url)
    page.goto("/settings/plan")
    expect(page.get_by_text("Nothing has been counted yet")).to_be_visible()
    check_page(page, "plan-new")

    org.add_agent(down_url)
    override(org, seats=8)
    (last_months,) = spend(org, 1, at=this_month() - timedelta(minutes=1))
    first, second, *_ = spend(org, 84)
    with tenant_session(org.id) as session:
        meter.give_back(session, last_months, UsageReason.SERVICE_FAULT)
        meter.give_back(session, first, UsageReason.PROBE_FAILED)
        meter.give_back(session, second, UsageReason.STOPPED_EARLY)
    page.reload()
    expect(page.get_by_text("82 of this month's 100 runs are used.")).to_be_visible()
    expect(page.get_by_text("Given back: a fault of ours")).to_be_visible()
    check_page(page, "plan")

    page.get_by_role("link", name="See all").click()
    page.get_by_role("link", name="Older").click()
    expect(page.get_by_role("cell", name="Run launched No longer kept")).to_have_count(38)
    check_page(page, "plan-ledger")
