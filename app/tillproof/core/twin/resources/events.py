"""Events. The starting data has none."""

from fnmatch import fnmatchcase

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.listing import CREATED, Filter, listing
from tillproof.core.twin.routes import retrieval

ROUTES = (
    listing(
        "/v1/events",
        kinds.EVENT,
        {
            **CREATED,
            "type": Filter(p.string(200), lambda _, event, name: fnmatchcase(event.type, name)),
            "types": Filter(p.Many(p.text), lambda _, event, names: event.type in names),
        },
        lacks="delivery_success",
    ),
    retrieval("/v1/events/*", kinds.EVENT),
)
