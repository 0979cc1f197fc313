"""What a Checkout Session or a payment link meant to offer."""

from collections.abc import Iterator

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.periods import Interval
from tillproof.core.twin import kinds
from tillproof.core.twin.bargains import Offer, is_bargain, offer_of
from tillproof.core.twin.forms import Raw, RawParams
from tillproof.core.twin.intents.reading import Reading, amount, entries
from tillproof.core.twin.intents.subscriptions import discounts


def creation(call: Reading) -> Iterator[Effect]:
    yield from discounts(call, None, call.customer())
    for line in entries(call.params.get("line_items")):
        if (offer := _offer(call, line)) and is_bargain(call.account, offer):
            yield Effect(kind=EffectKind.VOUCHER, customer=call.customer(), detail=str(offer))


def _offer(call: Reading, line: RawParams) -> Offer | None:
    if price := Reading(call.account, (), line, call.now).find(kinds.PRICE, "price"):
        return offer_of(call.account, price)
    terms = Reading(call.account, (), _group(line.get("price_data")), call.now)
    amount_minor, currency = amount(terms.params.get("unit_amount")), terms.currency()
    if amount_minor is None or currency is None:
        return None
    product = terms.find(kinds.PRODUCT, "product")
    name = product.name if product else _group(terms.params.get("product_data")).get("name")
    interval = _group(terms.params.get("recurring")).get("interval")
    return Offer(
        name=name if isinstance(name, str) else "",
        amount_minor=amount_minor,
        currency=currency,
        interval=next((it for it in Interval if it == interval), None),
    )


def _group(value: Raw | None) -> RawParams:
    return value if isinstance(value, dict) else {}
