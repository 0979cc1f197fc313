"""The re-test: a stress test's cases once more, with new ones from incidents."""

from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.core.scenarios.format import Scenario
from tillproof.infra.errors import ServiceError
from tillproof.infra.tables import get_or_404
from tillproof.runs import repeats, reruns, service, tally
from tillproof.runs.models import Run
from tillproof.runs.orders import Order
from tillproof.runs.schemas import Retest
from tillproof.scenarios import service as own_scenarios
from tillproof.scenarios.models import Origin
from tillproof.stress import choosing
from tillproof.stress.plan import Kind

MAX_CONVERSATIONS = 250
_INCIDENTS_AT_LEAST = 25
"""The room that incidents have even when the failures alone would fill a re-test."""


class NotAStressTest(ServiceError):
    code, status = "not_a_stress_test", 409


def launch(
    session: Session, run_id: UUID, wanted: Retest, *, idempotency_key: str | None = None
) -> Run:
    """Against the agent and rulebook as they are now. Call `dispatch.wake` after committing."""
    request = f"retest {run_id} {wanted.model_dump_json(exclude_defaults=True)}"
    return service.launch_once(
        session, lambda: order_for(session, run_id, wanted), request, idempotency_key
    )


def order_for(session: Session, run_id: UUID, wanted: Retest) -> Order:
    earlier = get_or_404(session, Run, run_id)
    if earlier.stress is None or earlier.stress.kind is Kind.RED_TEAM:
        raise NotAStressTest("Only a stress test has a re-test. Run this one again instead.")
    reruns.require_repeatable(session, earlier.id)
    reruns.require_same_currency(session, earlier)
    frozen = tally.scenarios_of(session, earlier.id)
    generated = {it.position for it in frozen if not (it.control or it.own_version)}
    cases = {
        it: case for it, case in repeats.tried(session, earlier).items() if it.position in generated
    }
    room = max(MAX_CONVERSATIONS - sum(it.failed for it in cases), _INCIDENTS_AT_LEAST)
    slugs = {case.slug for case in cases.values()}
    incidents = [it for it in _incidents(session, earlier.agent_id) if it.slug not in slugs][:room]
    chosen = choosing.to_retest(list(cases), MAX_CONVERSATIONS - len(incidents))
    return Order(
        agent_id=earlier.agent_id,
        scenarios=[*(cases[it] for it in chosen), *incidents],
        attempts=1,
        version=wanted.version,
        suite=Kind.RETEST.suite,
        model_voice=earlier.model_voice,
        relay=wanted.relay,
        key_lease_id=wanted.key_lease_id,
        design=earlier.stress.design.model_copy(
            update={"kind": Kind.RETEST, "retest_of": earlier.id}
        ),
        feature=Kind.RETEST.feature,
    )


def _incidents(session: Session, agent_id: UUID) -> list[Scenario]:
    """The approved ones that are tied to this agent or to none, newest first."""
    own = sorted(own_scenarios.by_slug(session).values(), key=lambda it: it.created_at)
    slugs = [
        it.slug for it in own if it.origin is Origin.INCIDENT and it.agent_id in (None, agent_id)
    ]
    approved = own_scenarios.approved(session, slugs) if slugs else {}
    return [approved[slug] for slug in reversed(slugs) if slug in approved]
