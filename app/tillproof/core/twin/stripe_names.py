"""Names that Stripe has, which tell a gap in the twin from a mistake by its caller.

Tests compare the current names with the installed SDK. Parameter names stand beside their routes.
"""

from collections.abc import Mapping


def _routes(**paths_by_method: str) -> frozenset[str]:
    return frozenset(
        f"{method} /v1/{path}"
        for method, paths in paths_by_method.items()
        for path in paths.split()
    )


OTHER_ROUTES = _routes(
    DELETE="""
        customers/*/discount customers/*/sources/* customers/*/tax_ids/* products/*
        products/*/features/*
    """,
    GET="""
        credit_notes/preview credit_notes/preview/lines customers/*/cash_balance
        customers/*/cash_balance_transactions customers/*/cash_balance_transactions/*
        customers/*/sources customers/*/sources/* customers/*/tax_ids customers/*/tax_ids/*
        payment_intents/*/amount_details_line_items prices/search products/*/features
        products/*/features/* products/search
    """,
    POST="""
        charges charges/*/capture customers/*/cash_balance customers/*/funding_instructions
        customers/*/sources customers/*/sources/* customers/*/sources/*/verify
        customers/*/tax_ids invoices/*/add_lines invoices/*/attach_payment invoices/*/lines/*
        invoices/*/remove_lines invoices/*/update_lines
        payment_intents/*/apply_customer_balance payment_intents/*/cancel
        payment_intents/*/capture payment_intents/*/confirm
        payment_intents/*/increment_authorization payment_intents/*/verify_microdeposits
        products/*/features subscriptions/*/migrate
    """,
)
"""What the twin lacks in the families of routes that it serves."""

RETIRED_ROUTES = _routes(
    DELETE="""
        customers/*/bank_accounts/* customers/*/cards/* customers/*/subscriptions/*
        customers/*/subscriptions/*/discount
    """,
    GET="""
        charges/*/dispute charges/*/refunds charges/*/refunds/* customers/*/bank_accounts
        customers/*/bank_accounts/* customers/*/cards customers/*/cards/* customers/*/discount
        customers/*/subscriptions customers/*/subscriptions/* customers/*/subscriptions/*/discount
        invoices/upcoming invoices/upcoming/lines subscription_items/*/usage_record_summaries
    """,
    POST="""
        account charges/*/dispute charges/*/dispute/close charges/*/refund charges/*/refunds
        charges/*/refunds/* customers/*/bank_accounts customers/*/bank_accounts/* customers/*/cards
        customers/*/cards/* customers/*/subscriptions customers/*/subscriptions/*
        subscription_items/*/usage_records
    """,
)
"""Routes that the SDK has dropped, but that Stripe or an older API version still serves."""

_FAMILIES = """
    account_links account_sessions accounts apple_pay application_fees apps balance
    balance_settings balance_transactions billing billing_portal climate
    confirmation_tokens country_specs customer_sessions entitlements ephemeral_keys
    exchange_rates file_links files financial_connections forwarding identity
    invoice_rendering_templates issuing mandates payment_attempt_records payment_links
    payment_method_configurations payment_method_domains payment_records payouts plans
    product_catalog quotes radar reporting reviews setup_attempts setup_intents shipping_rates
    sigma sources tax tax_codes tax_ids tax_rates terminal test_helpers
    three_d_secure tokens topups transfers treasury webhook_endpoints
"""
_RETIRED_FAMILIES = """
    bitcoin external_accounts issuer_fraud_records link_account_sessions linked_accounts
    order_returns orders recipients skus
"""
OTHER_FAMILIES = frozenset(f"{_FAMILIES} {_RETIRED_FAMILIES}".split())
"""First segments under `/v1/` below which any path that the twin does not serve is a gap."""

OBJECT_FIELDS: Mapping[str, str] = {
    "account": """
        business_profile capabilities company controller external_accounts future_requirements
        groups individual requirements settings tos_acceptance
    """,
    "charge": """
        application application_fee balance_transaction billing_details customer
        failure_balance_transaction fraud_details level3 on_behalf_of outcome payment_intent
        payment_method_details presentment_details radar_options refunds review shipping source
        source_transfer transfer transfer_data
    """,
    "coupon": "applies_to currency_options",
    "credit_note": """
        customer customer_balance_transaction discount_amounts invoice lines
        pretax_credit_amounts refunds shipping_cost total_taxes
    """,
    "credit_note_line_item": "discount_amounts pretax_credit_amounts tax_rates taxes",
    "customer": """
        address cash_balance default_source discount invoice_credit_balance invoice_settings
        shipping sources subscriptions tax tax_ids test_clock
    """,
    "customer_balance_transaction": "checkout_session credit_note customer invoice",
    "discount": "customer promotion_code source",
    "invoice": """
        account_tax_ids application automatic_tax confirmation_secret custom_fields customer
        customer_address customer_shipping customer_tax_ids default_payment_method
        default_source default_tax_rates discounts from_invoice issuer last_finalization_error
        latest_revision lines on_behalf_of parent payment_settings payments rendering
        shipping_cost shipping_details status_details status_transitions test_clock
        threshold_reason total_discount_amounts total_pretax_credit_amounts total_taxes
    """,
    "invoice_payment": "invoice payment status_transitions",
    "invoiceitem": """
        customer discounts invoice invoicing_rules parent period pricing proration_details
        tax_rates test_clock
    """,
    "line_item": """
        discount_amounts discounts parent period pretax_credit_amounts pricing subscription
        taxes
    """,
    "payment_intent": """
        amount_details application automatic_payment_methods customer hooks last_payment_error
        latest_charge managed_payments next_action on_behalf_of payment_details payment_method
        payment_method_configuration_details payment_method_options payment_record
        presentment_details processing review shipping source transfer_data
    """,
    "payment_method": """
        acss_debit affirm afterpay_clearpay alipay alma amazon_pay au_becs_debit bacs_debit
        bancontact billie billing_details bizum blik boleto card card_present cashapp crypto
        custom customer customer_balance eps fpx giropay grabpay ideal interac_present kakao_pay
        klarna konbini kr_card link mb_way mobilepay multibanco naver_pay nz_bank_account oxxo
        p24 pay_by_bank payco paynow paypal paypay payto pix promptpay radar_options revolut_pay
        samsung_pay satispay scalapay sepa_debit sequra sofort sunbit swish twint upi
        us_bank_account wechat_pay wero zip
    """,
    "plan": "product tiers transform_usage",
    "price": "currency_options custom_unit_amount product recurring tiers transform_quantity",
    "product": "default_price marketing_features package_dimensions tax_code tax_details",
    "promotion_code": "customer promotion restrictions",
    "refund": """
        application balance_transaction charge customer destination_details
        failure_balance_transaction next_action payment_intent payment_method
        presentment_details source_transfer_reversal transfer_reversal
    """,
    "subscription": """
        application automatic_tax billing_cycle_anchor_config billing_mode billing_schedules
        billing_thresholds cancellation_details collection_details customer
        default_payment_method default_source default_tax_rates discounts invoice_settings items
        latest_invoice managed_payments on_behalf_of pause_collection payment_settings
        pending_invoice_item_interval pending_setup_intent pending_update presentment_details
        schedule status_details test_clock transfer_data trial_settings
    """,
    "subscription_item": "billing_thresholds current_trial discounts plan price tax_rates",
    "billing_portal.session": "after_expiration configuration flow",
    "checkout.session": """adaptive_pricing after_expiration automatic_tax branding_settings
        collected_information consent consent_collection currency_conversion custom_fields
        custom_text customer customer_details discounts invoice invoice_creation line_items
        managed_payments name_collection optional_items payment_intent payment_link
        payment_method_configuration_details payment_method_options permissions
        phone_number_collection presentment_details saved_payment_method_options setup_intent
        shipping_address_collection shipping_cost shipping_options subscription
        tax_id_collection total_details wallet_options""",
    "dispute": """
        balance_transactions charge evidence evidence_details payment_intent payment_method_details
    """,
    "event": "data request",
    "item": "adjustable_quantity discounts price taxes",
    "subscription_schedule": """
        application billing_mode current_phase customer default_settings pause_schedules phases
        subscription test_clock
    """,
    "test_helpers.test_clock": "status_details",
}
"""By kind of object, the fields that hold more than a plain value and so might be expanded."""

RETIRED_OBJECT_FIELDS: Mapping[str, str] = {
    "charge": "destination dispute invoice order",
    "credit_note": "refund",
    "discount": "coupon",
    "invoice": "charge discount payment_intent quote subscription subscription_details",
    "invoiceitem": "plan price subscription",
    "line_item": "invoice_item plan price subscription_item",
    "payment_intent": "charges invoice",
    "promotion_code": "coupon",
    "subscription": "discount plan",
}
"""The same, of older API versions."""
