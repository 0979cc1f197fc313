from contextlib import contextmanager
from functools import partial

import pytest
from pydantic import BaseModel

from tests.harness.accounts import configured
from tests.harness.model_server import (
    KEY,
    MODEL,
    TOKENS,
    ModelServer,
    Says,
    error,
    in_turn,
    use_model,
)
from tests.harness.servers import serving
from tests.harness.service import at_once
from tillproof.billing import model_meter
from tillproof.inference.asking import ask_for
from tillproof.inference.calling import MAX_WAITS
from tillproof.inference.errors import Cause, NoAnswer
from tillproof.infra.database import engine, tenant_session
from tillproof.infra.model_client import Provider, key_headers

BLUE = {"name": "blue"}
BUSY = error(429, "Slow down", retry_after=0.01)


class Colour(BaseModel):
    name: str


@pytest.fixture(scope="module")
def served():
    with serving(server := ModelServer(None)) as server.url:
        yield server


@pytest.fixture
def model(served, org):
    served.asked.clear()
    use_model(org, served.url)
    return served


def ask(org, output_type=Colour, **options):
    usual = {"max_output_tokens": 100, "deadline_seconds": 60}
    words = {"purpose": "test", "system": "Name colours.", "prompt": "The sky?"}
    return ask_for(org.id, output_type, **words, **usual | options)


def failure(org, **options):
    with pytest.raises(NoAnswer) as raised:
        ask(org, **options)
    return raised.value


def usage(org):
    with tenant_session(org.id) as session:
        return model_meter.usage(session)


@contextmanager
def gateway(url, **more):
    with configured(gateway_url=f"{url}/v1", gateway_model=MODEL, gateway_key=KEY, **more):
        yield


@pytest.mark.parametrize("provider", list(Provider))
def test_each_wire_format_is_waited_for_repaired_and_metered(org, model, provider):
    use_model(org, model.url, provider)
    model.script = in_turn(BUSY, "Blue, I think.", '```json\n{"name": "blue"}\n```')
    assert ask(org) == Colour(name="blue")
    assert "It is not a JSON object" in model.asked[-1].said[-1]
    assert '"name"' in model.asked[-1].system
    assert ("json_schema" in str(model.asked[-1].body)) == (provider != "anthropic")
    for says, cause in [
        (Says('{"na', truncated=True), Cause.TRUNCATED),
        (Says("I will not.", refused=True), Cause.REFUSED),
    ]:
        model.script = in_turn(says)
        assert failure(org).cause is cause
    assert usage(org).own_key_tokens == 4 * TOKENS


def test_a_key_goes_in_the_header_that_anthropics_sdk_uses(monkeypatch):
    from anthropic import Anthropic

    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    with Anthropic(api_key=KEY) as client:
        assert key_headers(Provider.ANTHROPIC, KEY) == client.auth_headers


def test_repairs_and_waits_are_bounded(org, model):
    model.script = in_turn({})
    invalid = failure(org, repairs=2)
    assert (invalid.cause, len(model.asked)) == (Cause.INVALID, 3)
    assert "name: Field required" in str(invalid)
    model.script = in_turn(BUSY)
    assert (failure(org).cause, len(model.asked)) == (Cause.RATE_LIMITED, 3 + MAX_WAITS + 1)
    model.script = in_turn(error(429, "Come back tomorrow", retry_after=86400))
    assert (failure(org).cause, len(model.asked)) == (Cause.RATE_LIMITED, 3 + MAX_WAITS + 2)
    assert failure(org, deadline_seconds=0).cause is Cause.TIMED_OUT
    assert usage(org).own_key_tokens == 3 * TOKENS


def test_a_callers_check_is_repaired_too_with_no_connection_held(org, model):
    def is_blue(text):
        if text != "blue":
            raise ValueError("Look again.")

    held = []
    model.script = lambda asked: (
        held.append(engine().pool.checkedout()) or (" blue " if asked.said[1:] else "green")
    )
    assert ask(org, str, check=is_blue) == "blue"
    assert "Look again." in model.asked[-1].said[-1]
    assert held == [0, 0]


def test_a_server_that_takes_no_schema_is_asked_without_one(org, model):
    model.script = lambda asked: error(400, "No") if "response_format" in asked.body else BLUE
    assert ask(org, repairs=0).name == "blue"


def test_a_key_that_the_provider_repeats_is_hidden(org, model):
    model.script = in_turn(error(403, f"{KEY} may not\x00"), f"Your key is {KEY}")
    assert "It said “[hidden] may not”" in str(failure(org))
    assert ask(org, str) == "Your key is [hidden]"


def test_without_a_model_it_says_how_to_set_one_up(org):
    missing = failure(org)
    assert (missing.cause, missing.status) == (Cause.NOT_SET_UP, 409)
    assert "Settings, Models" in str(missing)


def test_gateway_tokens_are_reserved_before_the_call_and_settled_after(new_org, served):
    org, during = new_org("free"), []
    served.script = lambda _: during.append(usage(org).gateway_tokens.used) or BLUE
    with gateway(served.url, gateway_tokens_per_draft=500):
        ask(org, max_output_tokens=4000)
        assert 4000 < during[0] <= 5000
        assert usage(org).gateway_tokens.used == TOKENS
        spent = failure(org, max_output_tokens=5000)
        assert (spent.cause, spent.status, len(during)) == (Cause.BUDGET_SPENT, 402, 1)
        use_model(org, served.url)
        assert ask(org, max_output_tokens=5000).name == "blue"
        assert usage(org).gateway_tokens.used == TOKENS


def test_calls_at_once_never_reserve_past_the_budget_and_an_unsettled_one_counts(new_org, served):
    def reserve(org, _):
        try:
            with tenant_session(org.id) as session:
                return model_meter.reserve(session, 300, purpose="test", through_gateway=True)
        except model_meter.TokenLimitReached:
            return None

    org = new_org("free")
    with gateway(served.url, gateway_tokens_per_draft=100):
        assert len(list(filter(None, at_once(8, partial(reserve, org))))) == 3
        assert usage(org).gateway_tokens.used == 900


def test_a_tenant_learns_nothing_of_the_gateways_account_and_pays_nothing(org, served, down_url):
    served.script = in_turn(error(403, "Account org-operator is blocked"))
    for url in (served.url, down_url):
        with gateway(url):
            message = str(failure(org))
            assert usage(org).gateway_tokens.used == 0
        assert "Tell the operator" in message
        assert "org-operator" not in message
        assert "127.0.0.1" not in message
