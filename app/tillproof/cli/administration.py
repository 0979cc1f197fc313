"""Commands that work on the database itself."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from uuid import UUID, uuid4

from tillproof.accounts import sign_in
from tillproof.accounts.service import Credentials, NewOrganisation, create_organisation
from tillproof.admin import staff
from tillproof.billing.plans import require_plan
from tillproof.cli import readiness, resealing
from tillproof.cli.loading import loading
from tillproof.cli.local import DataDir, DataDirBusy, LaunchError, stop_on_signals
from tillproof.cli.stack import DEFAULT_PORT, empty_stack, open_data_dir, using
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.fields import Email, Input
from tillproof.infra.settings import PREFIX

__all__ = [
    "add_staff",
    "create_org",
    "found_organisation",
    "login_link",
    "remove_staff",
    "reseal",
    "using",
]

OPERATOR = "The operator, by command"
_BUSY_SECONDS = 60


class _Person(Input):
    email: Email


def create_org(name: str, *, owner: str, plan: str, data_dir: Path | None) -> str:
    new = NewOrganisation(name=name, owner=owner, plan=plan)
    with _database(data_dir):
        return json.dumps(asdict(found_organisation(new)), default=str, indent=2)


def login_link(org_id: UUID, *, email: str, data_dir: Path | None) -> str:
    _require_existing(data_dir)
    with _database(data_dir), tenant_session(org_id, actor=OPERATOR) as session:
        return sign_in.create_link(session, email=email)


def add_staff(email: str, *, data_dir: Path | None) -> str:
    email = _Person(email=email).email
    with _database(data_dir), shared_session() as session:
        return sign_in.link_for(session, staff.add(session, email, actor=OPERATOR).id)


def remove_staff(email: str, *, data_dir: Path | None) -> None:
    email = _Person(email=email).email
    _require_existing(data_dir)
    with _database(data_dir), shared_session() as session:
        staff.remove(session, email, actor=OPERATOR)


def reseal(*, check_only: bool, key_is_lost: bool, data_dir: Path | None) -> resealing.Report:
    _require_existing(data_dir)
    with _database(data_dir):
        return resealing.reseal(check_only=check_only, key_is_lost=key_is_lost)


def found_organisation(new: NewOrganisation) -> Credentials:
    with tenant_session(uuid4(), actor=OPERATOR) as session:
        require_plan(session, new.plan)
        return create_organisation(session, new)


def _require_existing(data_dir: Path | None) -> None:
    if data_dir and not data_dir.expanduser().exists():
        raise LaunchError(f"There is no data folder at {data_dir}. Check --data-dir.")


@contextmanager
def _database(path: Path | None) -> Iterator[None]:
    """The configured database, else that of the local stack, which is started if need be."""
    with stop_on_signals(), ExitStack() as cleanup:
        if path or not os.environ.get(f"{PREFIX}DATABASE_URL"):
            _join_or_start(open_data_dir(path), cleanup)
        else:
            cleanup.enter_context(using({}))
        readiness.require_migrated_database()
        yield


def _join_or_start(data_dir: DataDir, cleanup: ExitStack) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS
    while (environment := data_dir.read_environment()) is None:
        try:
            stack = cleanup.enter_context(
                empty_stack(data_dir, port=data_dir.last_port or DEFAULT_PORT)
            )
        except DataDirBusy:
            # Its owner is still starting, or is another short command like this one.
            if time.monotonic() >= deadline:
                raise
        else:
            # The settings go unpublished, since these servers would stop under whoever joined.
            stack.start_servers()
            cleanup.enter_context(using(stack.environment))
            readiness.require_database()
            with loading():
                from tillproof.cli.migration import migrate

            migrate()
            return
    cleanup.enter_context(using(environment))
