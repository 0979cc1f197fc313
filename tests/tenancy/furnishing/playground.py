from tests.tenancy.furnishing.scenarios import PRIVATE, definition
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.database import tenant_session
from tillproof.playground import service
from tillproof.playground.grading import AgentAnswer
from tillproof.playground.setup import Setup


def furnish(org, owner, ids):
    """An open playground, graded with a reply."""
    setup = Setup(
        scenario=definition(PRIVATE),
        rulebook=Rulebook(),
        rulebook_version=1,
        agent_id=ids["agent_id"],
        agent_name=PRIVATE,
    )
    with tenant_session(org.id, actor=PRIVATE) as session:
        playground = service.open_on(session, setup)
        service.grade_now(session, playground.id, AgentAnswer(reply=PRIVATE))
        return {"playground_id": playground.id}
