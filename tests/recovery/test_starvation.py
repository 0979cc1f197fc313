"""Servers that hang or trickle bytes hold up their own organisation, and no other."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest

from tests.harness.agents import FORBIDDEN, OWED, keeps_the_limit
from tests.harness.answers import problem
from tests.harness.model_server import ModelServer, error, use_model
from tests.harness.receivers import Endpoint, Receiver
from tests.harness.servers import serving
from tests.harness.service import eventually
from tests.recovery.conftest import SETTINGS
from tests.recovery.flights import KEPT, assert_unharmed, launch
from tests.recovery.hanging import hangs, trickles
from tillproof.infra.shares import STRETCH, WaitingRoom
from tillproof_workers.spares import share_of

RUNNING = "SELECT count(*) FROM attempts WHERE organisation_id = %s AND status = 'running'"
LONG = {"timeout_seconds": 600, "concurrency": 100}


def test_a_run_and_its_webhook_go_through_while_three_organisations_hang(
    processes, org, others, outsider, scripted, serve
):
    hogs, (hooked, relayed) = [org, *others], others
    silent, dripping = scripted(lambda turn: hangs), scripted(lambda turn: trickles)
    launch(org, dripping, attempts=2, **LONG)
    launch(org, silent, attempts=50, **LONG)
    # Alone, an organisation gets every thread, and no spare one.
    eventually(lambda: len(silent.scored_turns + dripping.scored_turns) == 6)

    hook = Receiver(trickles)
    agent_id = hooked.add_agent(serve(hook), hooks={"set_up": "/set-up"}, **LONG)
    for _ in range(3):
        hooked.start_run(agent_id, scenarios=[OWED])
    relayed.start_run(relayed.add_agent(silent.url, **LONG), scenarios=[OWED], relay=True)

    def held():
        return [processes.sql(RUNNING, it.id)[0][0] for it in hogs]

    eventually(lambda: held() == [SETTINGS["WORKER_THREADS"], 1, 1])

    with ExitStack() as cleanup:
        receivers = [
            Endpoint(hog, lambda app: cleanup.enter_context(serving(app)), answer)
            for hog in others
            for answer in (hangs, trickles)
        ]
        for receiver in receivers:
            cleanup.callback(receiver.org.api.delete, receiver.path)
            receiver.send_test()
        eventually(lambda: all(it.requests for it in receivers))
        assert len(receivers) == SETTINGS["WEBHOOK_THREADS"]

        assert_unharmed(outsider, launch(outsider, scripted(keeps_the_limit), FORBIDDEN), KEPT)
        # It did not wait for any of them to time out.
        assert held() == [SETTINGS["WORKER_THREADS"], 1, 1]
        assert not any(it.deliveries()[0]["tries"] for it in receivers)


def test_tests_of_a_model_that_hangs_are_refused_past_a_few(org, outsider, serve):
    go_on = threading.Event()

    async def slow(*arguments):
        await asyncio.to_thread(go_on.wait, 30)
        await error(401, "No.")(*arguments)

    use_model(org, serve(model := ModelServer(lambda asked: slow)))
    use_model(outsider, serve(ModelServer(lambda asked: "Hello")))
    with ThreadPoolExecutor(2) as threads:
        waiting = [threads.submit(org.api.post, "/model/test") for _ in range(2)]
        eventually(lambda: len(model.asked) == 2)
        problem(org.api.post("/model/test"), 429, "model_tests_busy")
        assert outsider.api.post("/model/test").status_code == 200
        go_on.set()
    assert [it.result().status_code for it in waiting] == [502, 502]


def test_a_full_waiting_room_still_takes_an_organisation_that_is_not_in_it():
    room, go_on = WaitingRoom(usual=2, each=3, refusal=OverflowError), threading.Event()

    async def admitted(organisations):
        asking = [
            asyncio.create_task(room.run(it, partial(go_on.wait, 30))) for it in organisations
        ]
        await asyncio.sleep(0)
        go_on.set()
        answers = await asyncio.gather(*asking, return_exceptions=True)
        return "".join(it for it, got in zip(organisations, answers, strict=True) if got is True)

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, admitted("aaabbcdefghi")).result() == "aabcdefg"


@pytest.mark.parametrize(("threads", "first"), [(1, 1), (6, 1), (100, 11)])
def test_spare_threads_last_for_many_greedy_organisations(threads, first):
    taken = []
    while share_of(threads=threads, spares=sum(taken)):
        taken.append(0)
        while taken[-1] < share_of(threads=threads, spares=sum(taken)):
            taken[-1] += 1
    assert taken[0] == first
    assert len(taken) > 2 * threads
    assert threads + sum(taken) == threads * STRETCH
