from datetime import UTC, datetime

from tests.tenancy.markup import MARKUP
from tillproof.core.scenarios.cases import Shop
from tillproof.findings.models import ReportNotes
from tillproof.infra.database import tenant_session
from tillproof.runs.models import Run
from tillproof.stress.plan import StressPlan


def furnish(org, owner, ids):
    private, now = f"private-person {MARKUP}", datetime.now(UTC)
    with tenant_session(org.id) as session:
        run = session.get_one(Run, ids["run_id"])
        run.stress = StressPlan(
            kind="check",
            seed=1,
            languages=["en"],
            shop=Shop.guessed_from(run.rulebook),
            **dict.fromkeys(("environment", "contact", "signed_by"), private),
            signed_at=now,
        )
        signed = {"reviewed_by": private, "reviewed_at": now}
        session.add(ReportNotes(organisation_id=org.id, run_id=run.id, **signed))
    return {}
