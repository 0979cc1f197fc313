"""A worker's statements share round trips, and nothing else."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest

from tests.harness.service import eventually, owner_connection
from tillproof.infra import statements

HOLD_UP = "SELECT pg_advisory_xact_lock(%(lock)s, 0)"
RENAME = "UPDATE organisations SET name = name || %(more)s RETURNING name"


@pytest.fixture
def in_one_trip(service):
    """`with in_one_trip(org, statement, …) as outcomes` has them all wait until the block ends."""

    @contextmanager
    def queue_up(org, *queued):
        lock = uuid4().int % 2**31
        with ThreadPoolExecutor(len(queued) + 1) as threads, owner_connection(service) as holder:
            holder.execute("SELECT pg_advisory_lock(%s, 0)", [lock])
            threads.submit(statements.run, HOLD_UP, {"lock": lock}, tenant=org.id)
            blocked = "SELECT FROM pg_locks WHERE classid = %s AND NOT granted"
            eventually(lambda: holder.execute(blocked, [lock]).rowcount, first_pause_seconds=0.005)
            outcomes = []
            for statement, values in queued:
                outcomes.append(threads.submit(statements.run, statement, values, tenant=org.id))
                eventually(
                    lambda: statements._LANES.waiting == len(outcomes), first_pause_seconds=0.005
                )
            yield outcomes

    return queue_up


def name_of(org):
    return statements.run("SELECT name FROM organisations", {}, tenant=org.id)[0][0]


def test_those_that_wait_go_in_one_trip_each_in_its_own_transaction(org, in_one_trip):
    asked = "SELECT %(text)s::text, statement_timestamp(), pg_current_xact_id()::text"
    texts = ["plain", "'); COMMIT; --", "Готово \\ €", "x" * 3_000_000]
    with in_one_trip(org, *((asked, {"text": it}) for it in texts)) as outcomes:
        pass
    echoed, arrivals, transactions = zip(*(it.result()[0] for it in outcomes), strict=True)
    assert list(echoed) == texts
    assert (len(set(arrivals)), len(set(transactions))) == (1, len(texts))


@pytest.mark.parametrize(
    ("faulty", "error"),
    [
        ((f"{RENAME}; SELECT 1 / %(by)s", {"more": "!", "by": 0}), psycopg.errors.DivisionByZero),
        (("SELECT FROM no_such_table", {}), psycopg.errors.UndefinedTable),
        ((RENAME, {"more": "\x00"}), psycopg.DataError),
        ((RENAME, {}), KeyError),
    ],
)
def test_one_statements_failure_is_its_own(org, in_one_trip, faulty, error):
    queued = [faulty, (RENAME, {"more": " 1"}), faulty, faulty, (RENAME, {"more": " 2"}), faulty]
    with in_one_trip(org, *queued) as outcomes:
        pass
    assert [type(it.exception()) for it in outcomes] == [
        error if it is faulty else type(None) for it in queued
    ]
    assert outcomes[1].result() == [("Made-up Ltd 1",)]
    assert name_of(org) == "Made-up Ltd 1 2"


def test_a_lost_connection_fails_its_trip_and_repeats_nothing(org, in_one_trip):
    hang_up = (
        "SELECT set_config('role', 'none', true); SELECT pg_terminate_backend(pg_backend_pid())"
    )
    queued = [(RENAME, {"more": " 1"}), (hang_up, {}), (RENAME, {"more": " 2"})]
    with in_one_trip(org, *queued) as outcomes:
        pass
    assert all(isinstance(it.exception(), psycopg.OperationalError) for it in outcomes[1:])
    assert name_of(org) == "Made-up Ltd 1"


def test_an_organisation_that_waits_on_a_lock_holds_up_no_other(org, outsider, in_one_trip):
    with in_one_trip(org, *[(RENAME, {"more": "!"})] * 6) as outcomes:
        assert name_of(outsider) == "Another made-up company"
        assert statements.run("SELECT count(*) FROM organisations", {}) == [(0,)]
        assert not any(it.done() for it in outcomes)
    assert name_of(org) == "Made-up Ltd!!!!!!"
