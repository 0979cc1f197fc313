from concurrent.futures import ThreadPoolExecutor

from tests.harness.releases import OWNER_URL, as_owner, empty_database, migrate
from tests.harness.service import eventually

WAITED_FOR = "SELECT FROM pg_locks WHERE relation = 'turns'::regclass AND NOT granted"


def test_a_migration_of_several_tables_gives_way_to_work_under_way(service):
    url = empty_database(service, "serving")[OWNER_URL]
    migrate(url, "0028")
    with ThreadPoolExecutor(1) as thread, as_owner(url) as work:
        with work.transaction():
            work.execute("DELETE FROM turns")
            migrating = thread.submit(migrate, url, "head")
            eventually(lambda: work.execute(WAITED_FOR).rowcount, first_pause_seconds=0.01)
            work.execute("DELETE FROM attempts")
        assert migrating.exception() is None
