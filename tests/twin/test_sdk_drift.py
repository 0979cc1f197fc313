"""The twin's names and shapes against the installed SDK, so that neither can drift."""

import re

import pytest

from tests.twin import sdk
from tests.twin.furnished import KINDS, furnished
from tests.twin.shop import NOW_SECONDS
from tillproof.core.twin import stripe_names
from tillproof.core.twin.params import Clearable, Group, Many
from tillproof.core.twin.rendering.expansion import LINKS, expand, plan_path
from tillproof.core.twin.rendering.presenter import SHAPES
from tillproof.core.twin.rendering.view import View
from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.state import State
from tillproof.core.twin.versions import CURRENT_VERSION

SERVED = ROUTES[CURRENT_VERSION]
TYPED_BUT_REFUSED = {"RefundCreateParams": {"currency"}}


def family(route):
    return route.split("/")[2]


@pytest.fixture(scope="module")
def view():
    return View(State.load(furnished().state).account, NOW_SECONDS, SHAPES[CURRENT_VERSION])


def test_the_routes_of_the_served_families_are_exactly_the_sdks():
    families = set(map(family, SERVED)) - stripe_names.OTHER_FAMILIES
    known = {route for route in sdk.routes() if " /v1/" in route and family(route) in families}

    assert {it for it in SERVED if family(it) in families} | stripe_names.OTHER_ROUTES == known
    assert not SERVED.keys() & stripe_names.OTHER_ROUTES
    assert not known & stripe_names.RETIRED_ROUTES


def test_every_other_route_of_the_sdk_is_a_gap(sandbox):
    unserved = (sdk.routes().keys() | stripe_names.RETIRED_ROUTES) - SERVED.keys()

    outcomes = {route: sandbox.call(route.replace("*", "x_1")).outcome for route in unserved}

    assert len(outcomes) > 500
    assert {route for route, outcome in outcomes.items() if outcome != "gap"} == set()


def compare_params(group, name, types):
    typed = sdk.fields(types[name])
    expected = typed.keys() - {"expand"} - TYPED_BUT_REFUSED.get(name, set())
    assert sorted([*group.fields, *group.lacks.split()]) == sorted(expected), name
    assert not typed.keys() & set(group.retired.split()), name
    for field, parser in group.fields.items():
        while isinstance(parser, Clearable | Many):
            parser = parser.item
        if isinstance(parser, Group):
            compare_params(parser, re.search(r"\w+Params\w+", typed[field])[0], types)


@pytest.mark.parametrize("pattern", SERVED)
def test_each_parameter_of_the_sdk_is_served_or_a_gap(pattern):
    name = sdk.routes()[pattern]

    compare_params(SERVED[pattern].params, name, sdk.param_types(name, pattern))


def compare_shape(rendered, definition, where):
    if "object" in rendered and rendered["object"] == "list":
        for item in rendered["data"]:
            compare_shape(item, None, where)
        return
    if isinstance(rendered.get("object"), str):
        definition = sdk.object_type(rendered["object"])
    typed, inner = sdk.fields(definition), sdk.nested(definition)
    required = {name for name, kind in typed.items() if not kind.startswith("Optional[")}
    assert rendered.keys() - typed.keys() == set(), where
    assert {name for name in required if rendered.get(name) is None} == set(), where
    for name, value in rendered.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and name not in ("metadata", "previous_attributes"):
                nested = next(
                    (inner[w] for w in re.findall(r"\w+", typed[name]) if w in inner), None
                )
                compare_shape(item, nested, f"{where}.{name}")


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_objects_have_every_required_field_and_none_that_the_sdk_lacks(view, kind):
    records = kind.records(view.account)

    assert records
    for record in records:
        rendered = view.render(kind, record)
        for link in LINKS.get(kind.name, ()):
            expand(view, rendered, plan_path(link, kind, view.shapes, paged=False))
        compare_shape(rendered, None, kind.name)


@pytest.mark.parametrize("name", SHAPES[CURRENT_VERSION])
def test_the_fields_that_might_be_expanded_are_the_sdks(name):
    current = set(stripe_names.OBJECT_FIELDS[name].split())

    assert current == sdk.object_fields(name)
    assert {link.split(".")[0] for link in LINKS.get(name, ())} <= current
    assert not current & set(stripe_names.RETIRED_OBJECT_FIELDS.get(name, "").split())


def test_a_portal_session_and_a_preview_which_are_never_stored_have_the_sdks_shapes(sandbox):
    for call, form in (
        ("POST /v1/billing_portal/sessions", "customer=cus_ada"),
        ("POST /v1/invoices/create_preview", "subscription=sub_ada"),
    ):
        compare_shape(sandbox.call(call, form).response, None, call)
