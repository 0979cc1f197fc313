from datetime import UTC, datetime

from tests.architect.drafting import case
from tests.tenancy.markup import MARKUP
from tillproof.architect.models import Draft, DraftStatus
from tillproof.architect.planning import plan
from tillproof.architect.results import Case, Citation, Dropped, Question, Reading
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.database import tenant_session


def furnish(org, owner, ids):
    text, now = f"private-policy {MARKUP}", datetime.now(UTC)
    reading = Reading(
        rulebook=Rulebook(further_rules=(text,)),
        citations={"refunds.limit": Citation(quote=text)},
        questions=(Question(question=text, quote=text),),
        dropped=(Dropped(what=text, reason=text),),
    )
    planned = plan([Case(**case(title=text, item=text, price="9"))], reading.rulebook, now=now)
    draft = Draft(
        organisation_id=org.id,
        agent_id=ids["agent_id"],
        name=text,
        policy=text,
        created_by=org.owner_email,
        status=DraftStatus.READY,
        reading=reading,
        plan=planned.model_copy(update={"scenarios": planned.scenarios[:1]}),
        finished_at=now,
    )
    with tenant_session(org.id) as session:
        session.add(draft)
    return {"draft_id": draft.id}
