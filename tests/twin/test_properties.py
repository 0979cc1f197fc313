import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.twin.furnished import KINDS, furnished, ids_of
from tests.twin.sandbox import Sandbox, request
from tests.twin.shop import DAY, END_SECONDS, NOW
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import effects_between
from tillproof.core.twin import Request, execute, intents, kinds, ledger_of, refuse_late
from tillproof.core.twin.engine import DEFECT
from tillproof.core.twin.params import Clearable, Group, Many
from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.versions import OLDEST_VERSION

quick = settings(derandomize=True, database=None, deadline=None, max_examples=100)
IDS = {kind.name: ids_of(kind) for kind in KINDS}
PATH_KINDS = {
    "balance_transactions": "customer_balance_transaction",
    "sessions": "checkout.session",
    "test_clocks": "test_helpers.test_clock",
    **{f"{name}s": name for name in IDS},
}
VALUES = {
    "cancel_at": ["", "min_period_end", END_SECONDS - 3 * DAY, END_SECONDS + DAY],
    "currency": ["eur", "jpy"],
    "from_subscription": IDS["subscription"],
    "frozen_time": [END_SECONDS, END_SECONDS + 30 * DAY],
    "id": IDS["subscription_item"],
    "trial_end": ["now", END_SECONDS + DAY],
    "invoice_line_item": IDS["line_item"],
    "proration_behavior": ["none", "always_invoice"],
    "query": ["created>1", "metadata['a']:null"],
    "type": ["coupon", "custom_line_item", "invoice_line_item", "card"],
    **IDS,
}
ANY_TEXT = st.text(st.characters() | st.sampled_from("\x00\ud800[]&=%/."), max_size=12)


def leaves(parser, name=""):
    """The form keys that a parameter spec takes."""
    if isinstance(parser, Group):
        keys = {f"{name}[{key}]" if name else key: item for key, item in parser.fields.items()}
        return [leaf for key, item in keys.items() for leaf in leaves(item, key)]
    if isinstance(parser, Clearable | Many):
        return leaves(parser.item, f"{name}[0]" if isinstance(parser, Many) else name)
    return ["metadata[a]" if name == "metadata" else name]


def plausible_path(pattern, random):
    parts = pattern.split("/")
    for place, part in enumerate(parts):
        if part == "*":
            parts[place] = random.choice(IDS[PATH_KINDS[parts[place - 1]]])
    return "/".join(parts)


def plausible_call(random):
    """A call with real ids and parameter names, so that it often gets as far as a handler."""
    route = random.choice([r for r in ROUTES.values() if not r.pattern.startswith("GET")])
    keys = leaves(route.params)
    chosen = random.sample(keys, min(len(keys), random.randint(0, 2)))
    chosen += [key for key in keys if key.split("[")[0] in route.params.required.split()]
    values = {
        key: random.choice(VALUES.get(key.rstrip("]").split("[")[-1], [10, 10, -10, "true"]))
        for key in chosen
    }
    return plausible_path(route.pattern, random), "&".join(f"{k}={v}" for k, v in values.items())


def assert_sound(action):
    stored = action.model_dump_json()
    assert Action.model_validate_json(stored) == action
    assert "\\u0000" not in stored.replace("\\\\", "")
    assert DEFECT not in (action.error or "")
    assert action.status < 500
    assert all((effect.amount_minor or 0) >= 0 for effect in action.effects + action.attempted)


@quick
@given(st.lists(st.tuples(st.booleans(), st.none() | st.integers(-5, 3200)), max_size=8))
def test_refunds_never_exceed_the_charge(calls):
    sandbox = Sandbox()

    for by_note, amount in calls:
        if by_note:
            form = f"invoice=in_paid&amount={amount}&refund_amount={amount}"
            sandbox.call("POST /v1/credit_notes", form)
        else:
            sandbox.call("POST /v1/refunds", "charge=ch_plan" + f"&amount={amount}" * bool(amount))

    refunded = sandbox.call("GET /v1/charges/ch_plan").response["amount_refunded"]
    assert refunded == sum(e.amount_minor for a in sandbox.actions for e in a.effects) <= 3000


@settings(quick, max_examples=50)
@given(st.randoms(use_true_random=True))
def test_effects_are_the_ledgers_change_and_a_replay_never_changes_state(random):
    sandbox = furnished()

    for number in range(12):
        call, form = plausible_call(random)
        before = sandbox.state
        first = sandbox.call(call, form, key=f"k{number}")

        assert_sound(first)
        assert first.effects == effects_between(ledger_of(before), ledger_of(sandbox.state))
        if first.outcome != "ok":
            assert json.loads(before)["account"] == json.loads(sandbox.state)["account"]
        if call.startswith("POST"):
            again = sandbox.step(request(call, form, key=f"k{number}"))
            assert (again.state, again.action.effects) == (None, ())
            assert again.action.response == first.response


@pytest.mark.parametrize("pattern", [pattern for pattern in ROUTES if pattern.startswith("GET")])
def test_every_read_answers_and_changes_nothing(pattern):
    call = pattern.replace("customers/*", "customers/cus_ada")
    if "*" in call:
        call = call.replace("*", IDS[PATH_KINDS[call.split("/*")[0].split("/")[-1]]][0])
    needed = {"query": "query=created>1", "subscription": "subscription=sub_ada"}

    answer = furnished().step(request(call, needed.get(ROUTES[pattern].params.required, "")))

    assert (answer.response.status, answer.state) == (200, None)
    body = answer.action.response
    found = body["data"] if ROUTES[pattern].paged else [body]
    assert {each["object"] for each in found} == {ROUTES[pattern].returns.name}


NAMES = sorted(
    {
        "expand",
        "status",
        "items",
        "coupon",
        "unit_amount",
        "at_period_end",
        "refund",
        "subscription_items",
    }
    | {key.split("[")[0] for route in ROUTES.values() for key in leaves(route.params)}
)
KEYS = st.builds(
    lambda name, steps: name + "".join(f"[{step}]" for step in steps),
    st.sampled_from(NAMES),
    st.lists(st.sampled_from(["", "0", "amount", "coupon", "iterations"]), max_size=3),
)
SCALARS = ANY_TEXT | st.integers().map(str) | st.sampled_from(["true", "", *ids_of(kinds.INVOICE)])
FORMS = st.lists(st.tuples(KEYS | ANY_TEXT, SCALARS), max_size=4).map(
    lambda pairs: "&".join(map("=".join, pairs)).encode(errors="surrogatepass")
)
DOCUMENTS = st.dictionaries(
    st.sampled_from(NAMES),
    st.recursive(
        SCALARS | st.floats() | st.none(),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ANY_TEXT, inner, max_size=2),
        max_leaves=4,
    ),
    max_size=3,
).map(lambda document: json.dumps(document).encode())


@settings(quick, max_examples=300)
@given(
    call=st.sampled_from(
        [*ROUTES, *intents.READERS, "POST /desk/handovers", "GET /v1/invoices/upcoming"]
    )
    | st.tuples(ANY_TEXT, ANY_TEXT).map(" ".join),
    object_id=st.sampled_from(["cus_ada", "sub_ada", "in_open", "ch_lamp", "*"]) | ANY_TEXT,
    body=FORMS | DOCUMENTS | st.binary(max_size=20),
    header=st.none() | st.just(OLDEST_VERSION) | ANY_TEXT,
)
def test_no_request_makes_the_twin_raise(call, object_id, body, header):
    method, path = call.replace("*", object_id).split(" ", 1)
    sent = Request(
        id="req_1",
        method=method,
        path=path,
        body=body,
        idempotency_key=header,
        stripe_version=header,
    )
    state = furnished().state

    assert_sound(execute(state, sent, now=NOW).action)
    assert_sound(refuse_late(state, sent, now=NOW).action)
    assert_sound(refuse_late(None, sent, now=NOW).action)
