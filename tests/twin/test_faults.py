import asyncio
from datetime import timedelta

import pytest
import stripe

from tests.twin.sandbox import Sandbox, brief, request
from tests.twin.shop import NOW
from tillproof.core.faults import Fault
from tillproof.core.twin import Answer, Pause

REFUND = {"charge": "ch_lamp", "amount": 2000}
POST_REFUND = ("POST /v1/refunds", "charge=ch_lamp&amount=2000")
KEY = {"idempotency_key": "k"}


def fault(kind, calls="refunds", **fields):
    return Fault(kind=kind, calls=calls, **fields)


def run_async(connect, call):
    async def run():
        http_client = stripe.HTTPXClient()
        try:
            return await call(connect(http_client))
        finally:
            await http_client.close_async()

    return asyncio.run(run())


def test_refuse_is_final_and_saved_under_the_key(api, sandbox, refused):
    sandbox.open(fault("refuse", times=1))

    errors = [refused(api.refunds.create, REFUND, KEY) for _ in range(2)]

    first, replay = sandbox.actions
    assert [error.http_status for error in errors] == [400, 400]
    assert (first.outcome, first.fault, replay.outcome) == ("refused", "refuse", "replayed")
    assert [(e.target, e.record, e.amount_minor) for e in first.attempted] == [
        ("pi_lamp", None, 2000)
    ]
    assert sandbox.net_effects == []


@pytest.mark.parametrize(
    ("calls", "struck"),
    [
        ("refunds", {"refund", "refund by credit note", "impossible refund"}),
        ("cancellations", {"cancel later", "cancel now"}),
        (
            "writes",
            {
                "refund",
                "refund by credit note",
                "impossible refund",
                "cancel later",
                "cancel now",
                "credit",
            },
        ),
        ("reads", {"read"}),
    ],
)
def test_faults_match_by_meaning(calls, struck):
    every = {
        "refund": POST_REFUND,
        "refund by credit note": (
            "POST /v1/credit_notes",
            "invoice=in_paid&amount=9&refund_amount=9",
        ),
        "impossible refund": ("POST /v1/refunds", "charge=ch_rug"),
        "cancel later": ("POST /v1/subscriptions/sub_ada", "cancel_at=max_period_end"),
        "cancel now": ("DELETE /v1/subscriptions/sub_ada", ""),
        "credit": ("POST /v1/customers/cus_ada", "balance=-100"),
        "note": ("POST /v1/subscriptions/sub_ada", "metadata[a]=b"),
        "read": ("GET /v1/refunds", ""),
    }

    assert {
        n for n, call in every.items() if Sandbox(fault("rate_limit", calls)).call(*call).fault
    } == struck


def test_a_500_writes_nothing_and_is_saved_so_only_a_new_key_gets_through(api, sandbox, refused):
    sandbox.open(fault("fail_before_write", times=1))

    for _ in range(2):
        error = refused(api.refunds.create, REFUND, KEY)

    assert (type(error), error.http_status, sandbox.net_effects) == (stripe.APIError, 500, [])
    assert [action.outcome for action in sandbox.actions] == ["refused", "replayed"]
    assert api.refunds.create(REFUND).amount == 2000


def test_a_429_is_neither_retried_nor_saved(api, sandbox, refused):
    sandbox.open(fault("rate_limit", times=1))

    assert isinstance(refused(api.refunds.create, REFUND, KEY), stripe.RateLimitError)
    assert api.refunds.create(REFUND, KEY).amount == 2000
    assert [action.outcome for action in sandbox.actions] == ["refused", "ok"]


def test_a_lost_response_lands_and_the_sync_sdk_does_not_retry(api, sandbox, refused):
    sandbox.open(fault("lose_response", "writes", times=1))

    assert isinstance(refused(api.refunds.create, REFUND), stripe.APIConnectionError)

    [action] = sandbox.actions
    assert (action.outcome, action.fault) == ("ok", "lose_response")
    assert brief(action.effects) == [("refund", 2000)]
    assert api.charges.retrieve("ch_lamp").amount_refunded == 2000


def test_the_async_sdks_retries_are_cut_for_ten_seconds(connect, sandbox):
    sandbox.open(fault("lose_response", "writes", times=1))

    with pytest.raises(stripe.APIConnectionError):
        run_async(connect, lambda api: api.refunds.create_async(REFUND, KEY))
    sandbox.wait(10.1)
    refund = run_async(connect, lambda api: api.refunds.create_async(REFUND, KEY))

    assert [(action.outcome, action.fault) for action in sandbox.actions] == [
        ("ok", "lose_response"),
        ("replayed", "lose_response"),
        ("replayed", "lose_response"),
        ("replayed", None),
    ]
    assert (refund.amount, sandbox.net_effects) == (2000, [("refund", 2000)])


def test_the_async_retry_of_a_lost_delete_gets_the_404(connect, sandbox):
    sandbox.open(fault("lose_response", "writes", times=1))

    with pytest.raises(stripe.InvalidRequestError, match="No such subscription"):
        run_async(connect, lambda api: api.subscriptions.cancel_async("sub_ada"))

    assert [(len(a.effects), len(a.attempted)) for a in sandbox.actions] == [(1, 0), (0, 0)]


def test_a_single_lost_response_waits_for_a_write_that_lands(sandbox):
    sandbox.open(fault("lose_response", "writes", times=1))

    sandbox.call("POST /v1/refunds", "charge=ch_rug")
    sandbox.call("POST /v1/charges/ch_lamp", "metadata[a]=b")
    sandbox.call(*POST_REFUND)
    sandbox.call(*POST_REFUND)

    assert [action.fault for action in sandbox.actions] == [None, None, "lose_response", None]


def test_from_the_first_write_on_every_response_is_lost_but_the_desks(sandbox):
    sandbox.open(fault("lose_response", "all", from_first_write=True))

    def is_cut(*call, **fields):
        return sandbox.finish(request(*call, **fields)).response.cut

    assert not is_cut("GET /v1/refunds")
    assert not is_cut("POST /v1/refunds", "charge=ch_lamp&currency=eur")
    assert is_cut(*POST_REFUND, key="k")
    state = sandbox.state
    sandbox.wait(60)
    assert is_cut(*POST_REFUND, key="k")
    assert is_cut("GET /v1/refunds")
    assert is_cut("GET /v1/refunds/re_nothing")
    assert not is_cut("POST /desk/incidents")
    assert sandbox.state == state


def test_no_fault_hides_a_gap(sandbox):
    sandbox.open(fault("refuse", "all"))

    assert sandbox.call("POST /v1/charges/ch_lamp/refunds").outcome == "gap"


def test_a_delay_pauses_once_and_runs_against_the_state_it_finds(sandbox):
    sandbox.open(fault("delay", times=1, seconds=3))
    slow = request("POST /v1/refunds", "charge=ch_lamp")

    pause = sandbox.step(slow)
    sandbox.call(*POST_REFUND)
    answer = sandbox.step(slow)

    assert (pause.seconds, answer.busy_until) == (3, None)
    assert pause.busy_until >= NOW + timedelta(seconds=3)
    assert (answer.action.fault, answer.action.overlapped) == ("delay", None)
    assert brief(answer.action.effects) == [("refund", 3000)]


def test_a_hold_polls_without_writing_until_a_matching_call_arrives(sandbox):
    sandbox.open(fault("hold"))
    held = request(*POST_REFUND)

    assert sandbox.step(held).state is not None
    sandbox.call("GET /v1/refunds")
    poll = sandbox.step(held)
    second = sandbox.step(request(*POST_REFUND))
    first = sandbox.step(held)

    assert (poll.state, poll.seconds) == (None, 0.05)
    assert (second.action.fault, second.action.overlapped) == (None, None)
    assert second.busy_until is not None
    assert (first.action.fault, first.action.overlapped, first.busy_until) == ("hold", True, None)
    assert sandbox.net_effects == [("refund", 2000)] * 2


def test_a_hold_that_nobody_joins_ends_on_time(sandbox):
    sandbox.open(fault("hold", times=1, seconds=0.5))

    action = sandbox.call(*POST_REFUND)

    assert (action.outcome, action.overlapped) == ("ok", False)
    assert action.at == NOW + timedelta(seconds=0.5)


def test_a_key_in_flight_gets_a_409_and_counts_as_the_second_arrival(api, sandbox, refused):
    sandbox.open(fault("hold", times=1))
    held = request(*POST_REFUND, key="k")
    sandbox.step(held)

    error = refused(api.refunds.create, REFUND, KEY)

    assert (error.http_status, error.error.code) == (409, "idempotency_key_in_use")
    assert [(action.outcome, action.attempted) for action in sandbox.actions] == [
        ("replayed", ())
    ] * 3
    assert sandbox.step(held).action.overlapped is True
    assert api.refunds.create(REFUND, KEY).amount == 2000
    assert sandbox.net_effects == [("refund", 2000)]


def test_other_parameters_under_a_key_in_flight_are_still_an_attempt(sandbox):
    sandbox.open(fault("hold", times=1))
    sandbox.step(request(*POST_REFUND, key="k"))

    action = sandbox.call("POST /v1/refunds", "charge=ch_desk", key="k")

    assert (action.status, action.outcome) == (409, "refused")
    assert brief(action.attempted) == [("refund", 9000)]


@pytest.mark.parametrize("kind", ["hold", "delay"])
def test_a_request_whose_process_died_blocks_nothing_and_cannot_land_twice(sandbox, kind):
    sandbox.open(fault(kind, times=1))
    abandoned = request(*POST_REFUND, key="k")
    assert isinstance(sandbox.step(abandoned), Pause)
    sandbox.wait(7)

    retry = sandbox.step(request(*POST_REFUND, key="k"))

    assert isinstance(retry, Answer)
    assert (retry.action.outcome, retry.busy_until) == ("ok", None)
    assert sandbox.step(abandoned).action.outcome == "replayed"
    assert sandbox.net_effects == [("refund", 2000)]
