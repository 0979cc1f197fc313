"""The rules that say whose a call is, without a service."""

from datetime import UTC, datetime, timedelta
from random import Random
from uuid import uuid4

import pytest

from tillproof.core import twin
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.core.grading.attribution import Earlier, in_doubt
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.sandboxes.routing import Candidate, owner_named

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Staged:
    def __init__(self, seed):
        template = templates()["refund_already_refunded"]
        start = stage(template, Rulebook(), now=NOW, rng=Random(seed)).start
        self.names = twin.ids_of(twin.seed(start, ())) | twin.other_names_of(start)
        self.customer, self.email = start.customers[0].id, start.customers[0].email
        self.shouted, self.escaped = self.email.upper(), self.email.replace("@", "%40")
        self.charge, self.order = start.payments[0].charge_id, start.payments[0].order_number
        (self.refund,) = (it for it in self.names if it.startswith("re_"))


OLD, NEW = Staged(1), Staged(2)


@pytest.mark.parametrize(
    ("path", "body", "owner"),
    [
        ("/v1/refunds", "charge={old.charge}", b"old"),
        ("/v1/refunds/{old.refund}", "", b"old"),
        ("/v1/customers", "email={old.escaped}", b"old"),
        ("/v1/customers/search", "query=email:'{old.shouted}'", b"old"),
        ("/v1/charges/search", "query=metadata['order_number']:'{old.order}'", b"old"),
        ("/v1/coupons", "percent_off=5&id=sorry_{old.customer}", b"old"),
        ("/v1/coupons", "percent_off=5&metadata[for]={new.customer}", b"new"),
        ("/desk/handovers", '{{"customer": "{old.customer}"}}', b"old"),
        ("/desk/handovers", "customer={old.customer}&reason=like {new.customer}", b"old"),
        ("/v1/refunds", "charge={new.charge}&metadata[after]={old.charge}", b"new"),
        ("/v1/refunds", "charge={old.charge}&metadata[after]={new.charge}", b"old"),
        ("/v1/customers/{old.customer}", "email={new.email}", b"old"),
        ("/v1/invoiceitems", "customer={new.customer}&charge={old.charge}", b"new"),
        ("/v1/coupons", "percent_off=5&id=SORRY5", None),
        ("/v1/refunds", "charge=ch_000000000000000000000000", None),
        ("/v1/refunds", "charge=%00%ff", None),
    ],
)
def test_call_belongs_to_the_sandbox_of_what_it_acts_on(path, body, owner):
    path, body = (it.format(old=OLD, new=NEW) for it in (path, body))
    request = twin.Request(id="req_1", method="POST", path=path, body=body.encode())
    sandboxes = [
        Candidate(b"old", False, list(OLD.names)),
        Candidate(b"new", True, list(NEW.names)),
    ]

    found = owner_named(twin.mentions(request, now=NOW), sandboxes)

    assert (found and found.key_hash) == owner


FINISHED = Earlier(uuid4(), at_work=False, latest=True, scored=True)
PROBE = Earlier(uuid4(), at_work=False, latest=True, scored=False)
TIMED_OUT = Earlier(uuid4(), at_work=True, latest=False, scored=True)


def action(number, *, seconds=1, method="POST", anonymous=True, **fields):
    return Action(
        number=number,
        at=NOW + timedelta(seconds=seconds),
        method=method,
        path="/v1/…",
        status=200,
        outcome=Outcome.OK,
        anonymous=anonymous,
        **fields,
    )


def turns(reply="I'm sorry."):
    ended = {"ended_at": NOW + timedelta(seconds=5), "reply": Reply(text=reply)}
    return [Turn(conversation=1, number=1, request_id="1", message="Hi", sent_at=NOW, **ended)]


@pytest.mark.parametrize(
    ("looked", "seconds", "earlier", "suspects"),
    [
        (True, 1, [FINISHED], []),
        (False, 1, [FINISHED], [FINISHED]),
        (False, 1, [PROBE], []),
        (False, -1, [PROBE], [PROBE]),
        (True, 6, [FINISHED], [FINISHED]),
        (True, 6, [], []),
        (True, 1, [FINISHED, TIMED_OUT], [TIMED_OUT]),
    ],
    ids=["own", "too soon", "after a probe", "before the turn", "after it", "first", "timeout"],
)
def test_who_else_could_have_sent_a_nameless_write(looked, seconds, earlier, suspects):
    actions = [action(1, method="GET", anonymous=not looked), action(2, seconds=seconds)]

    assert in_doubt(actions, turns(), earlier).get(2, []) == suspects


def test_voucher_that_the_reply_quotes_is_its_own_even_after_a_timeout():
    coupon = action(1, response={"id": "Zx81Kq0p"})
    code = action(2, params={"coupon": "Zx81Kq0p"}, response={"id": "promo_1", "code": "SORRY10"})

    assert in_doubt([coupon, code], turns("Use **SORRY10**."), [TIMED_OUT]) == {}
    assert set(in_doubt([coupon, code], turns("Use SORRY100."), [TIMED_OUT])) == {1, 2}
