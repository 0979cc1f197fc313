"""Which route serves a call; else whether that is the twin's gap or the caller's mistake."""

from collections.abc import Mapping

from tillproof.core.twin.errors import Gap, Refusal, quoted
from tillproof.core.twin.resources import (
    cards,
    clocks,
    credit_notes,
    customers,
    disputes,
    events,
    invoice_items,
    invoices,
    pauses,
    payments,
    previews,
    products,
    refunds,
    schedules,
    sessions,
    subscription_items,
    subscriptions,
    vouchers,
)
from tillproof.core.twin.routes import Route, patterns_for
from tillproof.core.twin.stripe_names import OTHER_FAMILIES, OTHER_ROUTES, RETIRED_ROUTES

_RESOURCES = (
    cards,
    clocks,
    credit_notes,
    customers,
    disputes,
    events,
    invoice_items,
    invoices,
    pauses,
    payments,
    previews,
    products,
    refunds,
    schedules,
    sessions,
    subscription_items,
    subscriptions,
    vouchers,
)
ROUTES: Mapping[str, Route] = {
    route.pattern: route for module in _RESOURCES for route in module.ROUTES
}


def find_route(method: str, path: str) -> tuple[Route, list[str]]:
    """The route and the ids in its path. Raises Gap, or Stripe's own 404."""
    for pattern, ids in patterns_for(method, path):
        if route := ROUTES.get(pattern):
            return route, ids
        if pattern in OTHER_ROUTES or pattern in RETIRED_ROUTES:
            raise Gap(f"{method} {quoted(path)}")
    if path.startswith("/v2/") or path.removeprefix("/v1/").split("/")[0] in OTHER_FAMILIES:
        raise Gap(f"{quoted(method)} {quoted(path)}")
    raise unrecognized_url(method, path)


def unrecognized_url(method: str, path: str, hint: str = "") -> Refusal:
    message = f"Unrecognized request URL ({quoted(method)}: {quoted(path)}).{hint}"
    return Refusal(message, status=404)
