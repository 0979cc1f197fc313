"""A deploy as Compose makes it: migrate, then SIGTERM and replace each process in turn."""

import asyncio
import signal
import threading

from tests.harness.agents import OWED, refunds
from tests.harness.forks import Fork
from tests.harness.people import new_email
from tests.harness.service import PATIENCE_SECONDS, eventually
from tests.recovery.flights import PASS, RESTARTED, UNTOUCHED, assert_unharmed, launch


def stopping_worker(processes):
    before = processes.log("worker").count("Warm shutdown")
    worker = processes.terminate("worker")
    eventually(lambda: worker.log.read_text().count("Warm shutdown") > before)
    return worker


def test_a_deploy_with_turns_in_flight(processes, flight):
    Fork(processes.stack, "migrate", "migrate").finish()
    processes.terminate("scheduler").finish()
    processes.start("scheduler")
    old_worker = stopping_worker(processes)
    processes.start("worker")
    processes.terminate("web").finish(status=-signal.SIGTERM)
    flight.resume()
    processes.restore()
    old_worker.finish()
    assert flight.assert_unharmed() == RESTARTED


def test_a_worker_that_is_told_to_stop_finishes_its_attempts(processes, flight, outsider, scripted):
    on_a_spare_thread = scripted()
    run_id = launch(outsider, on_a_spare_thread)
    turn = on_a_spare_thread.next_turn()
    worker = stopping_worker(processes)
    flight.resume()
    assert flight.assert_unharmed() == UNTOUCHED
    worker.check()
    turn.answer(refunds(turn))
    worker.finish()
    run = assert_unharmed(outsider, run_id, {OWED: PASS})
    assert outsider.attempts_of(run)[0]["restarts"] == 0


def test_a_scheduler_that_is_told_to_stop_records_what_it_is_sending(
    processes, org, mailbox, monkeypatch
):
    email, taken, go_on = new_email(), mailbox.handle_DATA, threading.Event()

    async def slow_mail(*arguments):
        answer = await taken(*arguments)
        await asyncio.to_thread(go_on.wait, PATIENCE_SECONDS)
        return answer

    async def slow_receiver(*arguments):
        await asyncio.to_thread(go_on.wait, PATIENCE_SECONDS)
        await org.receiver.OK(*arguments)

    monkeypatch.setattr(mailbox, "handle_DATA", slow_mail)
    monkeypatch.setattr(org.receiver, "answer", slow_receiver)
    org.owner.submit("/settings/members/invitations", {"email": email, "role": "viewer"})
    event_id = org.receiver.send_test()
    mailbox.take(email)
    eventually(lambda: org.receiver.requests and org.receiver.requests[-1].id == event_id)

    scheduler = processes.terminate("scheduler")
    try:
        eventually(lambda: "Stopping" in scheduler.log.read_text().splitlines()[-1])
    finally:
        go_on.set()
    scheduler.finish()
    assert not processes.sql("SELECT FROM outgoing_mail")
    assert org.receiver.tried(event_id)["status"] == "delivered"
