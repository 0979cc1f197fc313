"""Products and prices. They come from the starting data, and only their notes can change."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.listing import CREATED, Filter, belonging_to, equal, listing
from tillproof.core.twin.routes import annotation, retrieval

_ACTIVE = {"active": equal(p.boolean, lambda _: True)}

ROUTES = (
    listing(
        "/v1/products",
        kinds.PRODUCT,
        {
            **CREATED,
            **_ACTIVE,
            "ids": Filter(p.Many(p.text), lambda _, product, ids: product.id in ids),
            "type": equal(p.choice("good service"), lambda _: "service"),
        },
        lacks="shippable url",
    ),
    retrieval("/v1/products/*", kinds.PRODUCT),
    annotation(
        "/v1/products/*",
        kinds.PRODUCT,
        p.NOTES,
        lacks="""active default_price images marketing_features name package_dimensions shippable
            statement_descriptor tax_code tax_details unit_label url""",
        retired="attributes caption features",
    ),
    listing(
        "/v1/prices",
        kinds.PRICE,
        {
            **CREATED,
            **_ACTIVE,
            "currency": equal(p.currency, lambda price: price.currency),
            "product": belonging_to(kinds.PRODUCT, lambda _, price: price.product),
            "type": equal(p.choice("one_time recurring"), lambda _: "recurring"),
            "recurring": equal(
                p.Group({"interval": p.choice("day week month year")}, lacks="meter usage_type"),
                lambda price: {"interval": price.interval},
            ),
        },
        lacks="lookup_keys",
    ),
    retrieval("/v1/prices/*", kinds.PRICE),
    annotation(
        "/v1/prices/*",
        kinds.PRICE,
        {"metadata": p.metadata},
        lacks="active currency_options lookup_key nickname tax_behavior transfer_lookup_key",
    ),
)
