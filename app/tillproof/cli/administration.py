"""Commands that work on the database itself."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from uuid import UUID, uuid4

from tillproof.accounts import sign_in
from tillproof.accounts.service import Credentials, NewOrganisation, create_organisation
from tillproof.billing.service import require_plan
from tillproof.cli.local import stop_on_signals
from tillproof.cli.stack import DEFAULT_PORT, local_stack, open_data_dir
from tillproof.infra.database import engine, tenant_session
from tillproof.infra.settings import PREFIX, settings


def create_org(name: str, *, owner: str, plan: str, data_dir: Path | None) -> str:
    new = NewOrganisation(name=name, owner=owner, plan=plan)
    with _database(data_dir):
        return json.dumps(asdict(found_organisation(new)), default=str, indent=2)


def login_link(org_id: UUID, *, email: str, data_dir: Path | None) -> str:
    with _database(data_dir), tenant_session(org_id) as session:
        return sign_in.create_link(session, email=email)


def found_organisation(new: NewOrganisation) -> Credentials:
    with tenant_session(uuid4()) as session:
        require_plan(session, new.plan)
        return create_organisation(session, new)


@contextmanager
def using(environment: Mapping[str, str]) -> Iterator[None]:
    """Point this process at a local stack. Its settings must not have been read yet."""
    original = dict(os.environ)
    os.environ.update(environment)
    try:
        settings()
    finally:
        # Read once and kept, they need not reach any process that we start later.
        os.environ.clear()
        os.environ.update(original)
    try:
        yield
    finally:
        engine().dispose()


@contextmanager
def _database(path: Path | None) -> Iterator[None]:
    """The configured database, else that of the local stack, which is started if need be."""
    with ExitStack() as cleanup:
        environment: Mapping[str, str] | None = {}
        if path or not os.environ.get(f"{PREFIX}DATABASE_URL"):
            data_dir = open_data_dir(path)
            environment = data_dir.read_environment()
        if environment is None:
            cleanup.enter_context(stop_on_signals())
            stack = cleanup.enter_context(local_stack(data_dir, port=DEFAULT_PORT))
            environment = stack.environment
        with using(environment):
            yield
