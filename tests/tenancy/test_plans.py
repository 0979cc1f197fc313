"""An organisation that has grown since the last ANALYZE must not make a query quadratic."""

import pytest
from sqlalchemy import func, select, text, update

from tillproof.agents.models import Agent
from tillproof.infra.database import tenant_session
from tillproof.infra.tables import among


@pytest.mark.parametrize("table", ["attempts", "run_scenarios", "turns", "sandboxes", "actions"])
def test_the_tenant_has_no_say_in_how_a_runs_rows_are_found(org, table):
    with tenant_session(org.id) as session:
        session.execute(text("SET LOCAL enable_seqscan = off"))
        (explained,) = session.scalar(text(f"EXPLAIN (FORMAT JSON) SELECT * FROM {table}"))
    assert explained["Plan"]["Node Type"] == "Seq Scan"
    assert explained["Plan"]["Filter"].startswith("COALESCE(")


def test_a_limited_update_keeps_its_limit_whatever_the_plan(org):
    for _ in range(4):
        org.add_agent("http://127.0.0.1:9/turn")
    one = select(Agent.id).limit(1).with_for_update(skip_locked=True)
    with tenant_session(org.id) as session:
        for way in ("hashjoin", "mergejoin", "hashagg", "sort", "material"):
            session.execute(select(func.set_config(f"enable_{way}", "off", True)))
        change = update(Agent).where(among(Agent.id, one)).values(concurrency=3)
        assert session.connection().execute(change).rowcount == 1
