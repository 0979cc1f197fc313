"""A charge used to list its refunds unasked, and a payment intent its charges."""

from tillproof.core.twin import kinds
from tillproof.core.twin.older.change import Before, Change
from tillproof.core.twin.records import Payment
from tillproof.core.twin.rendering.expansion import refunds_of
from tillproof.core.twin.rendering.view import Json, View


def _charge(view: View, payment: Payment, newer: Json) -> Json:
    return {"refunds": refunds_of(view, {**newer, "id": payment.charge_id})}


def _payment_intent(view: View, payment: Payment, _: Json) -> Json:
    url = f"/v1/charges?payment_intent={payment.id}"
    return {"charges": view.nested_list(kinds.CHARGE, [payment], url)}


CHANGE = Change(
    version="2022-11-15",
    shapes={
        "charge": Before(had=_charge),
        "payment_intent": Before(had=_payment_intent, links={"charges.data": kinds.CHARGE}),
    },
)
