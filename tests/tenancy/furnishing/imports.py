from datetime import UTC, datetime

from tests.tenancy.markup import MARKUP
from tillproof.core.imports.cases import fix
from tillproof.core.scenarios.cases import Shop
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.imports.models import CaseSet
from tillproof.infra.database import tenant_session
from tillproof.stress.plan import StressPlan


def furnish(org, owner, ids):
    now, rulebook = datetime.now(UTC), Rulebook()
    plan = StressPlan(
        kind="check",
        seed=1,
        languages=["en"],
        shop=Shop.guessed_from(rulebook),
        environment=f"private-environment {MARKUP}",
        contact=f"private-contact {MARKUP}",
        signed_by=f"private-signer {MARKUP}",
        signed_at=now,
    )
    case_set = CaseSet(
        organisation_id=org.id,
        agent_id=ids["agent_id"],
        source="furnished",
        plan=plan,
        rulebook=rulebook,
        rulebook_version=1,
        today=now.date(),
        size=1,
        content=fix([templates()["refund_within_mandate"]], rulebook, today=now.date()),
    )
    with tenant_session(org.id) as session:
        session.add(case_set)
    return {"case_set_id": case_set.id}
