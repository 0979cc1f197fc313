"""Disputes. Closing one accepts it, and the money stays with the customer."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.listing import CREATED, belonging_to, listing
from tillproof.core.twin.records import Dispute
from tillproof.core.twin.routes import Call, Route, annotation, retrieval


def _close(call: Call) -> Dispute:
    dispute = call.target(kinds.DISPUTE)
    if dispute.accepted:
        raise Refusal("This dispute is already closed.")
    dispute.accepted = True
    return dispute


ROUTES = (
    listing(
        "/v1/disputes",
        kinds.DISPUTE,
        {
            **CREATED,
            "charge": belonging_to(
                kinds.CHARGE, lambda a, d: by_id(a.payments, d.payment).charge_id
            ),
            "payment_intent": belonging_to(kinds.PAYMENT_INTENT, lambda _, d: d.payment),
        },
    ),
    retrieval("/v1/disputes/*", kinds.DISPUTE),
    annotation(
        "/v1/disputes/*",
        kinds.DISPUTE,
        {"metadata": p.metadata},
        lacks="evidence intended_submission_method submit",
    ),
    Route("POST /v1/disputes/*/close", kinds.DISPUTE, _close, p.Group({})),
)
