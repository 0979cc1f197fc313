"""Paying for a plan: the real SDK, in a second web process, against a fake Stripe."""

import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr
from sqlalchemy import delete, select, update

from tests.billing.fake_stripe import (
    KEY,
    PERIOD_END,
    WEBHOOK_SECRET,
    FakeStripe,
    event,
    items,
    signed,
)
from tests.harness.answers import problem
from tests.harness.looks import check_page
from tests.harness.meter import new_plan, spend
from tests.harness.people import join, words
from tests.harness.servers import serving
from tests.harness.service import PATIENCE_SECONDS, at_once
from tillproof.accounts.models import AuditEntry, Organisation
from tillproof.billing import plans, stripe_gateway, subscriptions
from tillproof.billing.models import Plan, StripeEvent
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.settings import settings

EVENTS = "/api/v1/billing/stripe-events"


@pytest.fixture(scope="module")
def stripe():
    fake = FakeStripe()
    with serving(fake.app) as fake.url:
        yield fake


@pytest.fixture(scope="module")
def web(another_web, stripe):
    keys = {"STRIPE_SECRET_KEY": KEY, "STRIPE_WEBHOOK_SECRET": WEBHOOK_SECRET}
    with another_web(**keys, STRIPE_API_BASE=stripe.url) as url:
        yield url


def change(plan, **columns):
    with shared_session() as session:
        session.execute(update(Plan).filter_by(slug=plan.slug).values(columns))


@pytest.fixture
def for_sale(service):
    made = []

    def make(**columns):
        made.append(new_plan(is_public=True, stripe_price_id=f"price_{uuid4().hex}", **columns))
        return made[-1]

    yield make
    for plan in made:
        change(plan, is_public=False)


@pytest.fixture
def team(for_sale):
    return for_sale(name="Team", price_minor=4900)


class Buyer:
    """An organisation on the free plan, its owner, and Stripe's side of their dealings."""

    def __init__(self, org, owner, stripe):
        self.org, self.owner, self.stripe = org, owner, stripe

    @property
    def plan(self):
        return self.org.api.get("/usage").json()["plan"]

    @property
    def page(self):
        return words(self.owner.get("/settings/plan"))

    @property
    def is_billed(self):
        with tenant_session(self.org.id) as session:
            return subscriptions.is_billed(session)

    def ask_for(self, plan):
        return self.owner.submit("/settings/plan/checkout", {"plan": plan.slug}, follow=False)

    def checkout(self, plan):
        response = self.ask_for(plan)
        assert response.status_code == 303, words(response)
        return self.stripe.checkouts[response.headers["Location"].rpartition("/")[2]]

    def buy(self, plan):
        return self.changed(self.stripe.pay(self.checkout(plan)))

    def send(self, payload):
        return self.owner.post(EVENTS, content=payload, headers=signed(payload))

    def changed(self, subscription, **changes):
        subscription.update(changes)
        assert self.send(event(subscription)).status_code == 200
        return subscription

    def assigned_by_staff(self, slug):
        with tenant_session(self.org.id) as session:
            plans.assign(session, slug)

    def logged(self, action):
        with tenant_session(self.org.id) as session:
            return session.scalars(select(AuditEntry).filter_by(action=action)).all()


@pytest.fixture
def buyer(new_org, person, web, stripe):
    org = new_org("free")
    yield Buyer(org, person(org, url=web), stripe)
    stripe.down, stripe.pages_url = False, None


@pytest.fixture
def connected_here(service, stripe, monkeypatch):
    """Stripe's keys in this process, for what is called from another feature's code."""
    keyed = settings().model_copy(
        update={"stripe_secret_key": SecretStr(KEY), "stripe_api_base": stripe.url}
    )
    monkeypatch.setattr(stripe_gateway, "settings", lambda: keyed)
    yield
    stripe_gateway._client.cache_clear()


def test_coming_back_from_checkout_needs_no_event(buyer, stripe, team):
    checkout = buyer.checkout(team)
    assert stripe.customers[checkout["customer"]]["email"] == buyer.org.owner_email
    back = checkout["sent"]["success_url"]
    assert "as soon as Stripe confirms" in words(buyer.owner.open(back))
    assert (buyer.plan, buyer.is_billed) == ("free", False)
    stripe.pay(checkout)
    said = words(buyer.owner.open(back))
    assert "You are on the Team plan" in said
    assert "Renews on 17 Mar 2030" in said
    assert (buyer.plan, buyer.is_billed) == (team.slug, True)
    portal = buyer.owner.submit("/settings/plan/portal", follow=False)
    assert portal.headers["Location"] == f"{stripe.url}/portal/{checkout['customer']}"


def test_repeated_and_simultaneous_events_change_the_plan_once(buyer, stripe, team):
    subscription = stripe.pay(buyer.checkout(team))
    payloads = [event(subscription), event(subscription, "customer.subscription.created")]
    assert {it.status_code for it in at_once(8, lambda n: buyer.send(payloads[n % 2]))} == {200}
    assert [(it.actor, it.details["after"]) for it in buyer.logged("plan.changed")] == [
        ("Stripe", team.slug)
    ]
    with tenant_session(buyer.org.id) as session:
        assert len(session.scalars(select(StripeEvent)).all()) == 2
    stripe.down = True
    assert buyer.send(payloads[0]).status_code == 200


def test_late_events_about_an_old_subscription_change_nothing(buyer, team, for_sale):
    old = buyer.buy(team)
    still_active = event(old)
    buyer.changed(old, status="canceled")
    assert buyer.send(still_active).status_code == 200
    assert (buyer.plan, buyer.is_billed) == ("free", False)
    buyer.buy(larger := for_sale())
    assert buyer.send(event(old, "customer.subscription.deleted")).status_code == 200
    assert buyer.plan == larger.slug


def test_a_slow_fetch_does_not_undo_a_later_one(buyer, stripe, team):
    subscription = stripe.pay(buyer.checkout(team))
    read, overtaken = threading.Event(), threading.Event()
    stripe.delay_next_list = lambda: (read.set(), overtaken.wait(PATIENCE_SECONDS))
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(buyer.send, event(subscription))
        assert read.wait(PATIENCE_SECONDS)
        buyer.changed(subscription, status="canceled")
        overtaken.set()
        assert slow.result().status_code == 200
    assert (buyer.plan, buyer.logged("plan.changed")) == ("free", [])


def test_only_one_checkout_is_open_and_none_once_subscribed(buyer, stripe, team):
    first, second = buyer.checkout(team), buyer.checkout(team)
    assert (first["status"], first["customer"]) == ("expired", second["customer"])
    stripe.pay(second)
    refused = buyer.ask_for(team)
    assert (refused.status_code, buyer.plan) == (409, team.slug)
    assert "already has a subscription" in words(refused)


def test_first_checkouts_at_once_share_one_customer(buyer, team):
    assert len({it["customer"] for it in at_once(4, lambda _: buyer.checkout(team))}) == 1


@pytest.mark.parametrize(("settled", "told"), [(True, "been refunded"), (False, "for a refund")])
def test_of_two_paid_checkouts_the_second_is_undone(
    buyer, stripe, team, for_sale, mailbox, settled, told
):
    checkouts = buyer.checkout(team), buyer.checkout(for_sale())
    first, second = paid = [stripe.pay(it) for it in checkouts]
    if not settled:
        stripe.unsettled.add(second["latest_invoice"])
    assert {it.status_code for it in at_once(4, lambda n: buyer.send(event(paid[n % 2])))} == {200}
    assert (first["status"], second["status"], buyer.plan) == ("active", "canceled", team.slug)
    refunded = [f"pi_of_{it['latest_invoice']}" in stripe.refunds for it in paid]
    assert refunded == [False, settled]
    assert len(buyer.logged("subscription.duplicate_cancelled")) == 1
    assert told in mailbox.take(buyer.org.owner_email).get_content()


def test_a_failed_payment_keeps_the_plan_and_then_loses_no_data(buyer, for_sale, mailbox, down_url):
    subscription = buyer.buy(plan := for_sale())
    for _ in range(6):
        join(buyer.org, "member")
    agent_id = buyer.org.add_agent(down_url)
    for _ in range(2):
        buyer.changed(subscription, status="past_due")
    assert buyer.plan == plan.slug
    assert "The latest payment failed" in buyer.page

    buyer.changed(subscription, status="unpaid")
    assert (buyer.plan, buyer.is_billed) == ("free", True)
    assert "Seats 7 of 5" in buyer.page
    assert buyer.org.api.get(f"/agents/{agent_id}").status_code == 200
    assert buyer.ask_for(plan).status_code == 409
    subjects = [mailbox.take(buyer.org.owner_email)["Subject"] for _ in range(2)]
    assert ("failed" in subjects[0], "stopped" in subjects[1]) == (True, True)

    buyer.changed(subscription, status="active")
    assert buyer.plan == plan.slug


@pytest.mark.parametrize("how", [{"cancel_at_period_end": True}, {"cancel_at": PERIOD_END}])
def test_a_cancelled_plan_lasts_to_the_end_of_its_period(buyer, team, how):
    subscription = buyer.changed(buyer.buy(team), **how)
    assert buyer.plan == team.slug
    assert "Subscription ends on 17 Mar 2030" in buyer.page
    buyer.changed(subscription, status="canceled")
    assert buyer.plan == "free"


def test_a_first_payment_that_is_incomplete_grants_nothing(buyer, stripe, team):
    subscription = buyer.changed(stripe.pay(buyer.checkout(team), status="incomplete"))
    assert buyer.plan == "free"
    buyer.changed(subscription, status="active")
    assert buyer.plan == team.slug


def test_a_change_of_price_in_the_portal_changes_the_plan(buyer, team, for_sale):
    other = for_sale()
    buyer.changed(buyer.buy(team), items=items(other.stripe_price_id))
    assert buyer.plan == other.slug


def test_subscribers_keep_a_plan_whose_price_staff_have_changed(buyer, stripe, team, for_sale):
    checkout, other = buyer.checkout(team), for_sale()
    change(team, stripe_price_id=f"price_{uuid4().hex}")
    subscription = buyer.changed(stripe.pay(checkout))
    assert buyer.plan == team.slug
    buyer.changed(subscription, items=items(other.stripe_price_id))
    change(other, stripe_price_id=None)
    buyer.changed(subscription)
    assert buyer.plan == other.slug
    buyer.changed(subscription, status="canceled")
    assert buyer.plan == "free"


def test_an_unknown_price_grants_nothing_and_is_left_alone(buyer, stripe, team):
    checkout = buyer.checkout(team)
    consulting = buyer.changed(stripe.subscribe(checkout["customer"], "price_of_something_else"))
    assert (buyer.plan, buyer.is_billed) == ("free", True)
    subscription = buyer.changed(stripe.pay(checkout))
    assert buyer.plan == team.slug
    buyer.changed(subscription, status="canceled")
    assert (buyer.plan, consulting["status"]) == ("free", "active")


def test_a_plan_that_staff_assigned_is_not_taken_away(buyer, stripe, team):
    buyer.assigned_by_staff("pro")
    checkout = buyer.checkout(team)
    buyer.send(event(checkout, "checkout.session.expired")).raise_for_status()
    assert buyer.plan == "pro"
    subscription = buyer.changed(stripe.pay(checkout))
    buyer.assigned_by_staff("guard")
    for status in ("active", "past_due", "canceled"):
        buyer.changed(subscription, status=status)
        assert buyer.plan == "guard"


def test_a_customer_that_stripe_no_longer_has_is_replaced(buyer, stripe, team):
    del stripe.customers[gone := buyer.checkout(team)["customer"]]
    assert buyer.buy(team)["customer"] != gone
    assert buyer.plan == team.slug


def test_while_stripe_is_down_people_are_told_and_events_come_again(buyer, stripe, team):
    checkout = buyer.checkout(team)
    payload, stripe.down = event(stripe.pay(checkout)), True
    for refused in (
        buyer.ask_for(team),
        buyer.owner.submit("/settings/plan/portal"),
        buyer.owner.get(checkout["sent"]["success_url"]),
    ):
        assert refused.status_code == 502
        assert "could not be reached" in words(refused)
    problem(buyer.send(payload), 502, "stripe_unavailable")
    stripe.down = False
    assert (buyer.send(payload).status_code, buyer.plan) == (200, team.slug)


def test_deleting_an_organisation_stops_its_billing_or_fails(buyer, stripe, team, connected_here):
    subscription, stripe.down = buyer.buy(team), True
    with pytest.raises(ServiceError, match="could not be reached"):
        subscriptions.end_for_deletion(buyer.org.id)
    stripe.down = False
    subscriptions.end_for_deletion(buyer.org.id)
    assert (subscription["status"], buyer.plan) == ("canceled", "free")
    checkout = buyer.checkout(team)
    subscriptions.end_for_deletion(buyer.org.id)
    assert checkout["status"] == "expired"
    with tenant_session(buyer.org.id) as session:
        session.execute(delete(Organisation).filter_by(id=buyer.org.id))
    assert buyer.send(event(subscription, "customer.subscription.deleted")).status_code == 200


def test_without_keys_only_an_organisation_that_is_not_billed_can_be_deleted(buyer, team):
    buyer.checkout(team)
    subscriptions.end_for_deletion(buyer.org.id)
    buyer.buy(team)
    with pytest.raises(ServiceError, match="not connected to Stripe"):
        subscriptions.end_for_deletion(buyer.org.id)


def test_only_fresh_signed_events_are_taken(buyer, stripe, team):
    payload = event(stripe.pay(buyer.checkout(team)))
    for body, headers in (
        (payload, {}),
        (payload, signed(payload, secret="whsec_another")),
        (payload, signed(payload, age_seconds=400)),
        (payload, {"Stripe-Signature": b"t=" + b"9" * 5000 + b",v1=\xff"}),
        (payload, {"Stripe-Signature": b"t=1,v1=\xff"}),
        (payload + b" ", signed(payload)),
        (b"\xff\x00", signed(b"\xff\x00")),
    ):
        problem(buyer.owner.post(EVENTS, content=body, headers=headers), 400, "bad_signature")
    for body in (b"", b"[]", event({"customer": "cus_\x00"})):
        problem(buyer.send(body), 400, "not_an_event")
    for body in (event({"customer": "cus_unknown"}), event({"customer": None}), event({})):
        assert buyer.send(body).status_code == 200
    assert buyer.plan == "free"


def test_only_owners_buy_and_only_what_is_for_sale(buyer, person, web, team):
    private = new_plan(stripe_price_id=f"price_{uuid4().hex}")
    for slug in ("pro", private.slug, "", "\x00" + "x" * 10_000):
        refused = buyer.owner.submit("/settings/plan/checkout", {"plan": slug})
        assert (refused.status_code, "cannot be bought" in words(refused)) == (409, True)
    assert buyer.owner.submit("/settings/plan/portal").status_code == 409
    member = person(buyer.org, "member", url=web)
    assert "Upgrade to Team" in buyer.page
    assert "Upgrade to Team" not in words(member.get("/settings/plan"))
    for path in ("/settings/plan/checkout", "/settings/plan/portal"):
        assert member.submit(path, {"plan": team.slug}).status_code == 403


def test_a_custom_checkout_domain_is_reached_by_a_link(buyer, stripe, team, down_url):
    stripe.pages_url = down_url
    assert f'href="{down_url}/pay/cs_' in buyer.ask_for(team).text


def test_an_owner_upgrades_in_a_browser(visitor, buyer, service, web, stripe, team):
    """Here rather than with the other pages, so as to share the second web process."""
    page = visitor
    spend(buyer.org, 100)
    page.goto(buyer.org.login_url.replace(service.url, web))
    page.goto(f"{web}/settings/plan")
    check_page(page, "plan-for-sale")
    page.get_by_role("button", name="Upgrade to Team").click()
    page.get_by_role("button", name="Pay").click()
    expect(page.get_by_role("status")).to_contain_text("You are on the Team plan")
    subscription = list(stripe.subscriptions.values())[-1]
    buyer.changed(subscription, status="past_due", cancel_at=PERIOD_END)
    page.reload()
    expect(page.get_by_text("The latest payment failed.")).to_be_visible()
    check_page(page, "plan-past-due")
