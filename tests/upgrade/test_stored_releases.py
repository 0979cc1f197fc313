"""The database of each release, brought up to date and served.

`make snapshots` writes `release_<last migration>.json`. Never change one that has been released.
"""

from types import SimpleNamespace

import pytest
from sqlalchemy import NullPool, create_engine, select

from tests.harness import releases
from tillproof.infra.cookies import SESSION_COOKIE
from tillproof.schema import metadata


@pytest.fixture(scope="module", params=releases.stored(), ids=lambda path: path.stem)
def old(request, service, another_web):
    release = releases.read(request.param)
    settings = releases.loaded(service, request.param.stem, release)
    with another_web(**settings) as url, releases.organisation(release, url) as org:
        yield SimpleNamespace(**release, org=org, url=url, owner_url=settings[releases.OWNER_URL])


def test_every_row_is_there_and_every_document_is_read(old):
    with releases.as_owner(old.owner_url) as database:
        engine = create_engine(
            "postgresql+psycopg://", creator=lambda: database, poolclass=NullPool
        )
        with engine.connect() as it:
            found = {
                name: len(it.execute(select(metadata.tables[name])).all()) for name in old.rows
            }
    assert [name for name, rows in old.rows.items() if found[name] < len(rows)] == []


def test_all_that_the_api_gave_it_still_gives(old):
    assert f"/attempts/{old.ids['attempt_id']}" in old.opens
    assert [path for path in old.opens if not old.org.api.get(path).is_success] == []


def test_each_run_keeps_its_verdict_and_its_page(old, person):
    owner = person(url=old.url)
    owner.cookies.set(SESSION_COOKIE, old.session_token)
    for run in old.rows["runs"]:
        assert old.org.get_run(run["id"])["verdict"] == run["verdict"]
        assert owner.get(f"/runs/{run['id']}").status_code == 200
