"""What a person does with a draft: adopt a rulebook, and save the approved scenarios as a suite."""

from datetime import UTC, datetime
from itertools import chain, count
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.agents import service as agents
from tillproof.architect import review
from tillproof.architect.models import Draft, DraftStatus
from tillproof.architect.planning import plan
from tillproof.architect.results import Drafted, Reading
from tillproof.architect.service import get_draft
from tillproof.billing import plans
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import ServiceError
from tillproof.scenarios import service as scenarios
from tillproof.scenarios.models import Origin
from tillproof.suites import service as suites
from tillproof.suites.models import Suite
from tillproof.suites.schemas import NewSuite, SuiteChanges


class NotAdoptable(ServiceError):
    code, status = "draft_not_adoptable", 409


class NothingApproved(ServiceError):
    code, status = "nothing_approved", 409


def reading_to_adopt(draft: Draft) -> Reading:
    if draft.status is DraftStatus.ADOPTED:
        raise NotAdoptable("This draft is adopted already. Edit the rulebook on the agent's page.")
    if draft.status is not DraftStatus.READY or draft.reading is None:
        raise NotAdoptable("This draft has no rulebook to adopt.")
    return draft.reading


def adopt(caller: Caller, draft_id: UUID, rulebook: Rulebook, *, replacing: int) -> None:
    """Make `rulebook` the agent's, and save the scenarios that follow from it, as drafts.

    `replacing` is the version of the agent's rulebook that the person compared it with.
    """
    with caller.session() as session:
        reading_to_adopt(draft := get_draft(session, draft_id))
    planned = plan(draft.writing.cases, rulebook, now=datetime.now(UTC))
    with caller.session() as session:
        scenarios.lock_library(session)
        reading_to_adopt(draft := get_draft(session, draft_id, lock=True))
        agents.save_rulebook(session, draft.agent_id, rulebook, replacing=replacing)
        saved = tuple(_saved(session, draft, it, rulebook) for it in planned.scenarios)
        draft.plan = planned.model_copy(update={"scenarios": saved})
        draft.status = DraftStatus.ADOPTED
        audit.record(session, "draft.adopted", draft.name, scenarios=len(saved))


def save_suite(session: Session, draft_id: UUID) -> tuple[Draft, Suite]:
    """The draft's suite, with those of its scenarios that are approved by now."""
    plans.lock_limits(session)
    found = review.load(session, draft_id)
    draft, own = found.draft, [it.own for it in found.items if it.own]
    if not (slugs := [it.slug for it in own if it.approved_version]):
        raise NothingApproved("Approve at least one scenario first. Only approved ones run.")
    known = suites.list_suites(session)
    if draft.suite_id and (suite := next((it for it in known if it.id == draft.suite_id), None)):
        drafted = {it.slug for it in own}
        changes = SuiteChanges(
            scenarios=slugs + [it for it in suite.scenarios if it not in drafted]
        )
        return draft, suites.change_suite(session, draft.suite_id, changes)
    stem, taken = f"Policy of {found.agent.name}"[:190], {it.name.casefold() for it in known}
    names = chain([stem], (f"{stem} {number}" for number in count(2)))
    name = next(it for it in names if it.casefold() not in taken)
    made = suites.create_suite(session, NewSuite(name=name, scenarios=slugs))
    draft.suite_id = made.id
    return draft, made


def _saved(session: Session, draft: Draft, drafted: Drafted, rulebook: Rulebook) -> Drafted:
    by = "Drafted by a model" if drafted.by_model else "Added to cover one side of a limit"
    own = scenarios.save_draft(
        session,
        drafted.scenario,
        agent_id=draft.agent_id,
        origin=Origin.ARCHITECT,
        note=f"{by}, from “{draft.name}”.",
        free_slug=True,
        rulebook=rulebook,
    )
    return drafted.model_copy(update={"scenario_id": own.id})
