import re
from uuid import uuid4

from tests.harness.accounts import give_password, sign_in
from tests.harness.people import join, words
from tests.harness.service import at_once, owner_connection
from tillproof.accounts.service import MOST_FOUNDED, user_with
from tillproof.infra.database import shared_session


def working_in(client):
    return re.search(r'name="organisation" value="(.*?)"', client.get("/account").text)[1]


def test_someone_with_no_organisation_is_led_to_found_one(service, visitor, email):
    sign_in(visitor, email)
    assert visitor.open("/runs").url.path == "/organisations/new"
    assert visitor.submit("/organisations/new", {"name": "a\x00b"}).status_code == 422
    visitor.submit("/organisations/new", {"name": "Made-up Ltd", "plan": "guard"}, follow=False)
    assert visitor.get("/runs").status_code == 200
    with owner_connection(service) as database:
        made = database.execute(
            "SELECT name, plan_slug, action, actor FROM organisations o "
            "JOIN audit_entries ON organisation_id = o.id WHERE o.id = %s",
            [working_in(visitor)],
        )
        assert made.fetchall() == [("Made-up Ltd", "free", "organisation.created", email)]


def test_the_cap_on_founding_holds_against_requests_sent_together(org, person):
    browsers = [person(org) for _ in range(4)]
    with shared_session() as session:
        user_with(session, org.owner_email).organisations_founded = MOST_FOUNDED - 1
    typed = {"name": "One more"}
    answers = at_once(4, lambda n: browsers[n].submit("/organisations/new", typed, follow=False))
    answers.sort(key=lambda it: it.status_code)
    assert [it.status_code for it in answers] == [303, 409, 409, 409]
    assert "can create 10 organisations" in words(answers[-1])
    assert 'value="One more"' in answers[-1].text


def test_a_switch_moves_one_browser_and_is_remembered_at_sign_in(service, org, outsider, person):
    email = give_password(org.owner_email)
    join(outsider, "viewer", email=email)
    here, elsewhere, later = person(org), person(org), person()
    typed = {"to": str(outsider.id), "next": "/runs?verdict=FAIL"}
    switched = here.submit("/organisations/switch", typed, follow=False)
    assert switched.headers["Location"] == "/runs?verdict=FAIL"
    sign_in(later, email)
    expected = [str(it.id) for it in (outsider, org, outsider)]
    assert [working_in(it) for it in (here, elsewhere, later)] == expected

    with owner_connection(service) as database:
        database.execute("DELETE FROM organisations WHERE id = %s", [outsider.id])
    sign_in(later, email)
    assert working_in(later) == str(org.id)


def test_nobody_switches_to_an_organisation_that_is_not_theirs(org, outsider, person):
    owner = person(org)
    targets = (str(outsider.id), str(uuid4()), "\x00", "")
    pages = [owner.submit("/organisations/switch", {"to": it}) for it in targets]
    assert len({(it.status_code, it.text) for it in pages}) == 1
    assert pages[0].status_code == 404
    assert working_in(owner) == str(org.id)
