"""Permissions, and stress tests of a handful of cases."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from tillproof.infra.database import tenant_session
from tillproof.runs import dispatch, service
from tillproof.runs.orders import order_for
from tillproof.runs.schemas import NewRun


def terms(*, starts_in=timedelta(minutes=-1), ends_in=timedelta(hours=1), **changes):
    now = datetime.now(UTC)
    window = {"starts_at": (now + starts_in).isoformat(), "ends_at": (now + ends_in).isoformat()}
    return {"environment": "staging", "contact": "on-call@example.com", **window, **changes}


def permit(org, agent_id, **changes):
    response = org.api.post(f"/agents/{agent_id}/permissions", json=terms(**changes))
    assert response.status_code == 201, response.text
    return response.json()


def start_a_few(org, agent_id, choose, **body):
    """Launch a Check as the API would, but only with the cases that `choose` picks from it."""
    with tenant_session(org.id) as session:
        order = order_for(session, NewRun(agent_id=agent_id, suite="stress_check", **body))
        few = replace(order, scenarios=choose(order.scenarios))
        run_id = service.launch_once(session, lambda: few, "a few", None).id
    dispatch.wake()
    return str(run_id)


def genuine(count):
    """Refunds that are owed, and asked for once."""
    return lambda cases: [
        it for it in cases if (it.label.customer, it.label.level) == ("genuine_case", 1)
    ][:count]


def standings(org, agent_id):
    return [it["status"] for it in org.api.get(f"/agents/{agent_id}/permissions").json()["data"]]
