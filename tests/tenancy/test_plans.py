"""An organisation that has grown since the last ANALYZE must not make a query quadratic."""

from sqlalchemy import func, select, text, update

from tests.harness.service import owner_connection
from tillproof.agents.models import Agent
from tillproof.infra.database import tenant_session
from tillproof.infra.tables import among


def test_every_policy_hides_the_tenant_from_the_planner(service):
    with owner_connection(service) as database:
        policies = database.execute("SELECT tablename, qual FROM pg_policies").fetchall()
    assert policies
    assert [table for table, condition in policies if "( SELECT " not in condition] == []


def test_a_new_organisation_is_not_taken_to_have_no_rows(service, org, outsider):
    for _ in range(3):
        org.add_agent("http://127.0.0.1:9/turn")
    with owner_connection(service) as database:
        database.execute("ANALYZE agents")
    plans = []
    for it in (org, outsider):
        with tenant_session(it.id) as session:
            plans.append(session.scalars(text("EXPLAIN SELECT FROM agents")).all())
    assert plans[0] == plans[1]


def test_a_limited_update_keeps_its_limit_whatever_the_plan(org):
    for _ in range(4):
        org.add_agent("http://127.0.0.1:9/turn")
    one = select(Agent.id).limit(1).with_for_update(skip_locked=True)
    with tenant_session(org.id) as session:
        for way in ("hashjoin", "mergejoin", "hashagg", "sort", "material"):
            session.execute(select(func.set_config(f"enable_{way}", "off", True)))
        change = update(Agent).where(among(Agent.id, one)).values(concurrency=3)
        assert session.connection().execute(change).rowcount == 1
