"""Deleting an organisation.

Its runs and sandboxes go first, a few to a transaction. One long transaction would hold rows that
the dispatcher, workers and sweeper wait for, and so stall every other organisation. If it is cut
short, the organisation is still there for its owner to delete again.
"""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from psycopg.errors import DeadlockDetected
from sqlalchemy import delete, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from tillproof.accounts import keys, organisations
from tillproof.accounts.access import Caller
from tillproof.accounts.models import Organisation, Scope
from tillproof.billing import plans, subscriptions
from tillproof.connected import cleanup
from tillproof.core.documents import Mistake
from tillproof.infra import mail
from tillproof.infra.database import actor_of, tenant_of
from tillproof.infra.errors import InvalidInput
from tillproof.infra.tables import Entity, among
from tillproof.runs.models import Run
from tillproof.sandboxes.models import SandboxRow
from tillproof.teams import organisation

Result = TypeVar("Result")
Witness = Callable[[Session, Organisation], None]

_RUNS_AT_A_TIME = 5
_SANDBOXES_AT_A_TIME = 500
_DEADLOCK_RETRIES = 3
_LETTER = """\
{actor} has deleted the organisation "{name}" from Tillproof. You were one of its owners.

Its agents, runs, evidence, webhooks and audit log are gone for good. Its API keys no longer work,
and any subscription has been cancelled.

Your own account remains, with any other organisations that you belong to.
"""


def delete_organisation(caller: Caller, *, typed_name: str, witness: Witness) -> None:
    """Delete all of it, in transactions of its own. `witness` is called within the last one.

    Nothing is deleted unless the name is right and any subscription could be cancelled.
    """
    with caller.session() as session:
        name = organisation.lock_for(session, caller, Scope.ADMINISTER).name
    if _as_read(typed_name) != _as_read(name):
        raise InvalidInput(Mistake("confirmation", "Type the organisation's name exactly as shown"))
    subscriptions.end_for_deletion(caller.organisation_id)
    # Another owner may be doing the same, and get there first.
    with suppress(organisations.NoSuchOrganisation):
        _commit(caller, _revoke_keys)
        # Runs first: a worker that has lost its attempt stops before it misses its sandbox.
        for model, count in ((Run, _RUNS_AT_A_TIME), (SandboxRow, _SANDBOXES_AT_A_TIME)):
            while _commit(caller, partial(_delete_some, model=model, count=count)):
                pass
        cleanup.finish_all(caller.organisation_id)
        _commit(caller, partial(_delete_the_rest, witness=witness))


def _as_read(name: str) -> list[str]:
    """A page shows a run of spaces as one, and an accent alike however it was typed."""
    return unicodedata.normalize("NFC", name).split()


def _commit(caller: Caller, step: Callable[[Session], Result]) -> Result:
    """Others lock a row and then its organisation, and a cascade goes the other way round."""
    retries = _DEADLOCK_RETRIES
    while True:
        try:
            with caller.session() as session:
                return step(session)
        except OperationalError as error:
            if not (retries and isinstance(error.orig, DeadlockDetected)):
                raise
            retries -= 1


def _revoke_keys(session: Session) -> None:
    plans.lock_limits(session)
    for key in keys.working(session):
        keys.revoke(session, key, reason="The organisation is being deleted")


def _delete_some(session: Session, *, model: type[Entity], count: int) -> bool:
    """True if there were any."""
    some = select(model.id).filter_by(organisation_id=tenant_of(session)).limit(count)
    if model is Run:
        # The newest are the ones that may still be talking to an agent.
        some = some.order_by(Run.created_at.desc())
    return bool(
        session.scalars(delete(model).where(among(model.id, some)).returning(model.id)).all()
    )


def _delete_the_rest(session: Session, *, witness: Witness) -> None:
    doomed = plans.lock_limits(session)
    text = _LETTER.format(actor=actor_of(session), name=doomed.name)
    for email in organisations.owner_emails(session):
        mail.send(session, to=email, subject=f"{doomed.name} has been deleted", text=text)
    witness(session, doomed)
    # Cascades run as the tables' owner, past row-level security and append-only grants.
    session.execute(delete(Organisation).filter_by(id=doomed.id))
