"""Past a limit of ours the twin reports a gap, which is never held against the agent."""

from tests.twin.furnished import furnished, ids_of
from tests.twin.sandbox import brief
from tests.twin.shop import DAY, NOW_SECONDS
from tillproof.core.twin import engine, kinds


def test_a_full_sandbox_refuses_a_write_and_records_what_it_meant(sandbox, monkeypatch):
    monkeypatch.setattr(engine, "MAX_STATE_BYTES", len(sandbox.state))

    action = sandbox.call("POST /v1/refunds", "charge=ch_lamp&amount=100", key="a")

    assert (action.outcome, action.effects, sandbox.state) == ("gap", (), sandbox.first_state)
    assert brief(action.attempted) == [("refund", 100)]
    assert f"an account of more than {len(sandbox.state):,} bytes" in action.error
    assert sandbox.call("GET /v1/charges/ch_lamp").outcome == "ok"


def test_a_clock_cannot_be_advanced_for_ever(monkeypatch):
    sandbox, (clock,) = furnished(), ids_of(kinds.CLOCK)
    monkeypatch.setattr(engine, "MAX_STATE_BYTES", most := len(sandbox.state) + 40_000)
    call = f"POST /v1/test_helpers/test_clocks/{clock}/advance"

    assert "two intervals" in sandbox.call(call, f"frozen_time={NOW_SECONDS + 99 * DAY}").error
    advances = (
        sandbox.call(call, f"frozen_time={NOW_SECONDS + n * 50 * DAY}") for n in range(1, 50)
    )

    assert "an account of more than" in next(it.error for it in advances if it.error)
    assert len(sandbox.state) <= most


def test_an_answer_too_large_to_keep_is_a_gap(sandbox, monkeypatch):
    monkeypatch.setattr(engine, "MAX_READ_BYTES", 2000)
    action = sandbox.call("GET /v1/charges")
    assert (action.outcome, "an answer of more than 2,000 bytes" in action.error) == ("gap", True)
