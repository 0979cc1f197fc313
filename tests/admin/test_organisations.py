from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from sqlalchemy import delete, func, select

from tests.harness.agents import OWED, REFUSED
from tests.harness.answers import problem
from tests.harness.people import new_email, words
from tests.harness.service import eventually, superuser_connection
from tillproof.accounts import sign_in
from tillproof.accounts.models import Organisation
from tillproof.admin import organisations
from tillproof.admin.staff import add as add_staff
from tillproof.billing import plans
from tillproof.infra.database import shared_session


def test_an_override_outlasts_a_change_of_plan_until_it_is_cleared(staff, org, down_url):
    here, launch = f"/admin/organisations/{org.id}", {"agent_id": org.add_agent(down_url)}
    staff.submit(f"{here}/limits", {"runs_per_month": "0"})
    staff.submit(f"{here}/plan", {"plan": "pro"})
    problem(org.api.post("/runs", json=launch), 402, "run_limit_reached")

    staff.submit(f"{here}/limits", {"runs_per_month": " "})

    assert org.api.get("/usage").json()["runs"]["limit"] == 1000
    entries = org.api.get("/audit-log").json()["data"][:3]
    assert [it["action"] for it in entries] == [
        "limit.restored",
        "plan.changed",
        "limit.overridden",
    ]
    assert {it["actor"] for it in entries} == {f"{staff.email} (staff)"}


def test_one_bad_override_saves_none(staff, org):
    typed = {"runs_per_month": "3", "concurrency": "0"}
    page = staff.submit(f"/admin/organisations/{org.id}/limits", typed)
    assert (page.status_code, 'value="3"' in page.text) == (422, True)
    assert org.api.get("/usage").json()["runs"]["limit"] == 5000


def test_suspension_stops_runs_and_leaves_the_data_readable(staff, org, person, scripted):
    agent, here = scripted(), f"/admin/organisations/{org.id}"
    agent_id = org.add_agent(agent.url, concurrency=1)
    run_id = org.start_run(agent_id, scenarios=[OWED])
    turn = agent.next_turn()
    assert f'href="{here}"' in staff.get("/admin/health").text

    staff.submit(f"{here}/suspend", {"reason": "A made-up private reason"})
    turn.answer(REFUSED)

    assert org.finished(run_id)["status"] == "stopped"
    problem(org.api.post("/runs", json={"agent_id": agent_id}), 403, "organisation_suspended")
    problem(org.api.delete(f"/agents/{agent_id}"), 403, "organisation_suspended")
    audit = words(person(org).get("/settings/audit"))
    assert "This organisation is suspended" in audit
    assert "private reason" not in audit
    assert "private reason" in words(staff.get("/admin/log"))

    staff.submit(f"{here}/resume")
    assert org.api.delete(f"/agents/{agent_id}").status_code == 204


@pytest.mark.parametrize(
    ("change", "status", "code"),
    [
        (lambda it: organisations.suspend(it, reason="Made up"), 403, "organisation_suspended"),
        (lambda it: it.execute(delete(Organisation)), 404, "not_found"),
    ],
    ids=["suspension", "deletion"],
)
def test_a_launch_that_was_admitted_just_before_is_refused(
    service, org, down_url, change, status, code
):
    body = {"agent_id": org.add_agent(down_url), "scenarios": [OWED]}
    blocked = "SELECT FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
    with ThreadPoolExecutor(1) as thread, superuser_connection(service) as cluster:
        with organisations.session_for(org.id, "staff@example.com") as session:
            plans.lock_limits(session)
            holder = session.scalar(select(func.pg_backend_pid()))
            launch = thread.submit(org.api.post, "/runs", json=body)
            eventually(lambda: cluster.execute(blocked, [holder]).rowcount)
            change(session)
        problem(launch.result(), status, code)


def test_the_link_of_new_staff_opens_the_console(person):
    with shared_session() as session:
        link = sign_in.link_for(session, add_staff(session, new_email(), actor="A test").id)
    assert person().open(link).url.path == "/admin/organisations"


def test_organisations_are_found_by_name_member_or_id(staff, new_org):
    mark = uuid4().hex
    org, other = new_org(name=f"100% {mark} Ltd", plan="pro"), new_org(name=f"100 {mark}")

    def found(**query):
        page = staff.get("/admin/organisations", params=query).text
        return [it for it in (org, other) if str(it.id) in page.partition("</form>\n<ul")[2]]

    assert found(words=mark.upper()) == [org, other]
    assert found(words=mark, plan="pro") == [org]
    for spelling in (f"% {mark}", org.owner_email, str(org.id)):
        assert found(words=spelling) == [org]
    assert found(words=mark, cursor=str(other.id)) == [org]
    assert staff.get("/admin/organisations", params={"words": "a\0b"}).status_code == 422
