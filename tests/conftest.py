"""One real service for the whole test run: Postgres, Redis, web, worker and scheduler."""

import gc
import os
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

import pytest
from hypothesis import settings as hypothesis_settings

from tests.harness.agents import ScriptedAgent, by_hand
from tests.harness.browsing import browser, launched_browser, visitor  # noqa: F401
from tests.harness.forks import Fork, forked_stack
from tests.harness.mail import smtp_server
from tests.harness.people import Person, join, new_email
from tests.harness.servers import serving, unanswered_url, wait_for, web_process
from tests.harness.service import Org, owner_connection, superuser_connection
from tests.harness.stripe_accounts import stripe_stand_in
from tillproof.accounts.service import NewOrganisation
from tillproof.cli.administration import found_organisation, using
from tillproof.cli.local import DataDir, free_port

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis_settings.load_profile("seeded")

LONGEST = ("cli/", "recovery/", "verdicts/", "tenancy/", "launcher/", "pages/", "tools/", "runs/")


def pytest_configure():
    # A developer's own settings must never point the tests at their database.
    for name in [name for name in os.environ if name.startswith("TILLPROOF_")]:
        del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    # What is collected lives to the end, so the garbage collector need never walk it.
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_collection_modifyitems(items):
    """The longest files first, so that no worker is left alone with one at the end."""

    def place(item):
        found = (n for n, path in enumerate(LONGEST) if item.nodeid.startswith(f"tests/{path}"))
        return next(found, len(LONGEST))

    items.sort(key=place)


@pytest.fixture(scope="session")
def mailbox():
    with smtp_server() as mailbox:
        yield mailbox


@pytest.fixture(scope="session")
def stand_in():
    """What the service takes for Stripe, so that no test can call the real one."""
    with stripe_stand_in() as server:
        yield server


@pytest.fixture(scope="session")
def service(tmp_path_factory, mailbox, stand_in):
    data_dir = DataDir(tmp_path_factory.mktemp("service"))
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stop:
        patch.setenv("TILLPROOF_SETTLE_LIMIT_SECONDS", "6")
        patch.setenv("TILLPROOF_SMTP_URL", mailbox.url)
        patch.setenv("TILLPROOF_LOG_ERROR_MESSAGES", "true")
        patch.setenv("TILLPROOF_CONNECTED_STRIPE_URL", stand_in.url)
        patch.setenv("TILLPROOF_CONNECTED_REQUESTS_PER_SECOND", "10000")
        # Every test comes from the one address.
        patch.setenv("TILLPROOF_SIGN_IN_TRIES_PER_HOUR", "100000")
        stack = stop.enter_context(forked_stack(data_dir, port=free_port()))
        with superuser_connection(stack) as database:
            # Nothing crashes this Postgres, so no commit need wait for the disk.
            database.execute("ALTER DATABASE tillproof SET synchronous_commit = off")
        # Not forked, or one that forgot an import would find it done by the web's modules.
        stack.start("worker", "worker")
        stack.start("scheduler", "scheduler")
        web = Fork(stack, "web", "web", "--port", stack.port)
        wait_for(f"{stack.url}/static/mark.svg", web)
        stack.wait_until_healthy()
        stop.enter_context(using(stack.environment))
        patch.undo()
        yield stack


@pytest.fixture(scope="session")
def new_org(service):
    made, database = [], owner_connection(service)

    def make(plan="guard", name="Made-up Ltd"):
        new = NewOrganisation(name=name, owner=new_email("owner"), plan=plan)
        made.append(Org(service.url, **asdict(found_organisation(new)), database=database))
        made[-1].owner_email = new.owner
        return made[-1]

    yield make
    for org in made:
        org.api.close()
    database.close()


@pytest.fixture
def org(new_org):
    return new_org()


@pytest.fixture
def outsider(new_org):
    return new_org(name="Another made-up company")


@pytest.fixture(scope="session")
def person(service):
    """`person()` is a visitor, `person(org)` its owner, and `person(org, "viewer")` someone new."""
    with ExitStack() as clients:

        def make(org=None, role=None, *, url=service.url, staff=False):
            client = clients.enter_context(Person(url))
            if org:
                email = None if role else org.owner_email
                client.email, link = join(org, role or "owner", email=email, staff=staff)
                assert client.get(link.replace(service.url, url)).status_code == 303
            return client

        yield make


@pytest.fixture(scope="session")
def another_web(service):
    """`with another_web(OPEN_SIGN_UP="false") as url` serves the same data, set up otherwise."""
    return partial(web_process, service)


@pytest.fixture(scope="session")
def samples_url(service):
    port = free_port()
    service.start("samples", "--port", str(port), module="tillproof.samples")
    service.wait_for(url := f"http://127.0.0.1:{port}", what="the sample agents")
    return url


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda app: servers.enter_context(serving(app))


@pytest.fixture
def scripted():
    """Serves a `ScriptedAgent`, and lets go of its waiting turns when the test ends."""
    with ExitStack() as cleanup:

        def start(script=by_hand, **options):
            agent = ScriptedAgent(script, **options)
            agent.url = cleanup.enter_context(serving(agent))
            cleanup.callback(agent.close)
            return agent

        yield start


@pytest.fixture(scope="session")
def down_url():
    with unanswered_url() as url:
        yield url
