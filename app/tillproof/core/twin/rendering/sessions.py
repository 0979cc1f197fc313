"""The current shapes of Checkout and portal sessions."""

from tillproof.core.twin import kinds
from tillproof.core.twin.account import by_id
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.records import Checkout, PortalSession, Purchase
from tillproof.core.twin.rendering.view import Json, View, address, nulls, shape


@shape("""adaptive_pricing after_expiration allow_promotion_codes allowed_payment_method_types
    billing_address_collection client_secret collected_information consent
    consent_collection currency_conversion customer_account customer_creation
    integration_identifier invoice invoice_creation locale managed_payments origin_context
    payment_link payment_method_collection payment_method_configuration_details
    payment_method_options permissions recovered_from saved_payment_method_options
    setup_intent shipping_address_collection shipping_cost submit_type subscription
    wallet_options""")
def checkout(view: View, record: Checkout) -> Json:
    account = view.account
    total = sum(map(account.cost_minor, record.lines))
    payer = kinds.CUSTOMER.find(account, record.customer)
    link = f"https://checkout.stripe.invalid/c/pay/{record.id}"
    return {
        **nulls("cancel_url client_reference_id customer_email success_url"),
        **record.given,
        "amount_subtotal": total,
        "amount_total": total,
        "automatic_tax": {"enabled": False, **nulls("liability provider status")},
        "created": record.created,
        "currency": by_id(account.prices, record.lines[0].price).currency,
        "custom_fields": [],
        "custom_text": nulls("after_submit shipping_address submit terms_of_service_acceptance"),
        "customer": record.customer,
        "customer_details": payer
        and {
            "address": address(payer.address),
            "email": payer.email,
            "name": payer.name,
            "phone": payer.phone,
            **nulls("business_name individual_name tax_exempt tax_ids"),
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
