"""The current shapes of Checkout and portal sessions."""

from tillproof.core.twin import kinds
from tillproof.core.twin.account import by_id
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.records import Checkout, PortalSession, Purchase
from tillproof.core.twin.rendering.view import Json, View, address, shape


@shape("""after_expiration allow_promotion_codes billing_address_collection client_secret consent
    consent_collection customer_account customer_creation invoice invoice_creation locale
    payment_link recovered_from setup_intent shipping_address_collection shipping_cost submit_type
    subscription""")
def checkout(view: View, record: Checkout) -> Json:
    account = view.account
    total = sum(map(account.cost_minor, record.lines))
    payer = kinds.CUSTOMER.find(account, record.customer)
    link = f"https://checkout.stripe.invalid/c/pay/{record.id}"
    return {
        **dict.fromkeys(("cancel_url", "client_reference_id", "customer_email", "success_url")),
        **record.given,
        "amount_subtotal": total,
        "amount_total": total,
        "automatic_tax": {"enabled": False, "liability": None, "status": None},
        "created": record.created,
        "currency": by_id(account.prices, record.lines[0].price).currency,
        "custom_fields": [],
        "custom_text": {},
        "customer": record.customer,
        "customer_details": payer
        and {
            "address": address(payer.address),
            "email": payer.email,
            "name": payer.name,
            "phone": payer.phone,
        },
        "discounts": [],
        "expires_at": record.created + 86_400,
        "livemode": False,
        "metadata": record.metadata,
        "mode": record.mode,
        "payment_intent": record.payment,
        "payment_method_types": ["card"],
        "payment_status": "paid" if record.payment else "unpaid",
        "shipping_options": [],
        "status": record.status,
        "total_details": {"amount_discount": 0, "amount_shipping": 0, "amount_tax": 0},
        "ui_mode": "hosted_page",
        "url": link if record.status == "open" else None,
    }


@shape("adjustable_quantity")
def purchase(view: View, record: Purchase) -> Json:
    price, total = by_id(view.account.prices, record.price), view.account.cost_minor(record)
    return {
        "amount_discount": 0,
        "amount_subtotal": total,
        "amount_tax": 0,
        "amount_total": total,
        "currency": price.currency,
        "description": view.account.name_of(price),
        "metadata": record.metadata,
        "price": view.render(kinds.PRICE, price),
        "quantity": record.quantity,
    }


@shape("after_expiration customer_account flow on_behalf_of")
def portal_session(view: View, record: PortalSession) -> Json:
    return {
        "configuration": derive_id("bpc", view.account.salt),
        "created": record.created,
        "customer": record.customer,
        "livemode": False,
        "locale": record.locale,
        "return_url": record.return_url,
        "url": f"https://billing.stripe.invalid/p/session/{record.id}",
    }
