import threading

import psycopg

from tillproof_workers.repeating import repeat


def test_a_chore_goes_on_through_an_outage_and_warns_of_it_once(caplog):
    stop, rounds = threading.Event(), []

    def chore():
        rounds.append(1)
        if len(rounds) < 20:
            raise psycopg.OperationalError("connection refused")
        stop.set()

    repeat(chore, 0, stop)
    assert len(rounds) == 20
    assert caplog.messages == ["The database is not available: connection refused"]
