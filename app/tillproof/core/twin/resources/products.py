"""Products and prices. Once made, they can be annotated and archived."""

from typing import TypeVar

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.errors import Gap, Refusal, missing_param, only_one_of
from tillproof.core.twin.listing import CREATED, Filter, belonging_to, equal, listing
from tillproof.core.twin.plan_records import Price, Product, Sold
from tillproof.core.twin.routes import Call, Route, annotate, retrieval

S = TypeVar("S", bound=Sold)


def new_product(call: Call, given: p.Params) -> Product:
    product = Product(
        id=call.account.new_id("prod"), created=call.now, name=given["name"], seeded=False
    )
    call.account.products.append(product)
    return _edit(product, given)


def new_price(call: Call, given: p.Params) -> Price:
    if "product" in given and "product_data" in given:
        raise only_one_of("product", "product_data")
    if "product_data" in given:
        product = new_product(call, given["product_data"])
    elif "product" in given:
        product = kinds.PRODUCT.get(call.account, given["product"], "product")
    else:
        raise missing_param("product")
    p.check_step(given["unit_amount"], given["currency"], "unit_amount")
    key = given.get("lookup_key")
    if key and any(other.lookup_key == key for other in call.account.prices):
        raise Refusal("A price already uses that lookup key.", param="lookup_key")
    interval = given.get("recurring", {}).get("interval")
    if interval in ("day", "week"):
        raise Gap("a daily or weekly price", param="recurring[interval]")
    price = Price(
        id=call.account.new_id("price"),
        created=call.now,
        product=product.id,
        amount_minor=given["unit_amount"],
        currency=given["currency"],
        interval=interval,
        nickname=given.get("nickname"),
        lookup_key=key,
        seeded=False,
    )
    call.account.prices.append(price)
    return _edit(price, given)


def _edit(sold: S, given: p.Params) -> S:
    sold.active = given.get("active", sold.active)
    annotate(sold, given)
    return sold


INTERVAL = p.choice("day week month year")
UNIT_AMOUNT = p.integer(0, p.MAX_AMOUNT_MINOR)
_ACTIVE = {"active": equal(p.boolean, lambda sold: sold.active)}
_SWITCH: dict[str, p.Parser] = {"active": p.boolean, "metadata": p.metadata}

ROUTES = (
    Route(
        "POST /v1/products",
        kinds.PRODUCT,
        lambda call: new_product(call, call.params),
        p.Group(
            {
                **p.NOTES,
                **_SWITCH,
                "name": p.text,
                "type": p.only("service", of=p.choice("good service")),
            },
            required="name",
            lacks="""default_price_data id images marketing_features package_dimensions
                shippable statement_descriptor tax_code tax_details unit_label url""",
        ),
    ),
    Route(
        "POST /v1/prices",
        kinds.PRICE,
        lambda call: new_price(call, call.params),
        p.Group(
            {
                **_SWITCH,
                "currency": p.currency,
                "unit_amount": UNIT_AMOUNT,
                "product": p.text,
                "product_data": p.Group(
                    {**_SWITCH, "name": p.text},
                    required="name",
                    lacks="id statement_descriptor tax_code tax_details unit_label",
                ),
                "recurring": p.Group(
                    {
                        "interval": INTERVAL,
                        "interval_count": p.only("1", of=p.count),
                        "usage_type": p.only("licensed", of=p.choice("licensed metered")),
                    },
                    required="interval",
                    lacks="meter trial_period_days",
                    retired="aggregate_usage",
                ),
                "nickname": p.text,
                "lookup_key": p.string(200),
            },
            required="currency unit_amount",
            lacks="""billing_scheme currency_options custom_unit_amount tax_behavior tiers
                tiers_mode transfer_lookup_key transform_quantity unit_amount_decimal""",
        ),
    ),
    listing(
        "/v1/products",
        kinds.PRODUCT,
        {
            **CREATED,
            **_ACTIVE,
            "ids": Filter(p.Many(p.text), lambda _, product, ids: product.id in ids),
            "type": equal(p.choice("good service"), lambda _: "service"),
        },
        scope=lambda _, product: not product.inline,
        lacks="shippable url",
    ),
    retrieval("/v1/products/*", kinds.PRODUCT),
    Route(
        "POST /v1/products/*",
        kinds.PRODUCT,
        lambda call: _edit(call.target(kinds.PRODUCT), call.params),
        p.Group(
            {**p.NOTES, **_SWITCH},
            lacks="""default_price images marketing_features name
            package_dimensions shippable statement_descriptor tax_code tax_details unit_label
            url""",
            retired="attributes caption features",
        ),
    ),
    listing(
        "/v1/prices",
        kinds.PRICE,
        {
            **CREATED,
            **_ACTIVE,
            "currency": equal(p.currency, lambda price: price.currency),
            "product": belonging_to(kinds.PRODUCT, lambda _, price: price.product),
            "type": equal(
                p.choice("one_time recurring"),
                lambda price: "recurring" if price.interval else "one_time",
            ),
            "lookup_keys": Filter(p.Many(p.text), lambda _, price, keys: price.lookup_key in keys),
            "recurring": equal(
                p.Group({"interval": INTERVAL}, lacks="meter usage_type"),
                lambda price: {"interval": price.interval},
            ),
        },
        scope=lambda call, price: not price.inline and (price.active or "active" in call.params),
    ),
    retrieval("/v1/prices/*", kinds.PRICE),
    Route(
        "POST /v1/prices/*",
        kinds.PRICE,
        lambda call: _edit(call.target(kinds.PRICE), call.params),
        p.Group(
            _SWITCH, lacks="currency_options lookup_key nickname tax_behavior transfer_lookup_key"
        ),
    ),
)
