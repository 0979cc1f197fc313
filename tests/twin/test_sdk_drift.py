"""The twin's names, parameters and shapes against the installed SDK, so that neither can drift."""

import json

import pytest

from tests.twin import node_types, tour
from tests.twin.sdk import CURRENT
from tests.twin.typecheck import ShapeCheck, param_faults
from tillproof.core.twin import stripe_names
from tillproof.core.twin.rendering.expansion import LINKS
from tillproof.core.twin.rendering.presenter import SHAPES
from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.versions import CURRENT_VERSION


def family(route):
    return route.split("/")[2]


def test_the_sdk_asks_for_the_version_that_is_served():
    assert CURRENT.version == CURRENT_VERSION


def test_the_routes_of_the_served_families_are_exactly_the_sdks():
    families = set(map(family, ROUTES)) - stripe_names.OTHER_FAMILIES
    known = {route for route in CURRENT.routes if " /v1/" in route and family(route) in families}

    assert {it for it in ROUTES if family(it) in families} | stripe_names.OTHER_ROUTES == known
    assert not ROUTES.keys() & stripe_names.OTHER_ROUTES
    assert not known & stripe_names.RETIRED_ROUTES


def test_every_other_route_of_the_sdk_is_a_gap(sandbox):
    unserved = (CURRENT.routes.keys() | stripe_names.RETIRED_ROUTES) - ROUTES.keys()
    outcomes = {route: sandbox.call(route.replace("*", "x_1")).outcome for route in unserved}

    assert len(outcomes) > 500
    assert {route for route, outcome in outcomes.items() if outcome != "gap"} == set()


@pytest.mark.parametrize("pattern", ROUTES)
def test_a_route_takes_the_sdks_parameters_and_answers_in_its_types(pattern):
    assert param_faults(CURRENT, ROUTES[pattern]) == set()
    assert ShapeCheck(CURRENT).faults(tour.answer_of(pattern)) == set()


def test_every_kind_of_object_has_the_sdks_types_expanded_or_not():
    objects = json.loads(json.dumps(list(tour.every_object(CURRENT_VERSION))))

    assert SHAPES.keys() - {it["object"] for it in objects} == {"billing_portal.session"}
    assert ShapeCheck(CURRENT).faults({"object": "list", "data": objects}) == set()


def test_no_field_that_stripe_always_sends_is_left_out():
    portal = tour.answer_of("POST /v1/billing_portal/sessions")
    charge = tour.answer_of("GET /v1/charges/*")
    del charge["outcome"]["reason"]

    for body in (*tour.every_object(CURRENT_VERSION), portal):
        assert node_types.left_out(body) == set()
    assert node_types.left_out(charge) == {"charge.outcome.reason"}


@pytest.mark.parametrize(
    ("spoilt", "fault"),
    [
        ({"colour": "red"}, "charge.colour is unknown"),
        ({"amount": None}, "charge.amount is required"),
        ({"amount": "5000"}, "charge.amount is not int"),
        ({"status": "fine"}, "charge.status is not"),
        ({"outcome": {"type": 7}}, "charge.outcome.type is not str"),
    ],
)
def test_the_check_finds_a_wrong_shape(spoilt, fault):
    [found] = ShapeCheck(CURRENT).faults(tour.answer_of("GET /v1/charges/*") | spoilt)

    assert found.startswith(fault)


@pytest.mark.parametrize("name", SHAPES)
def test_the_fields_that_might_be_expanded_are_the_sdks(name):
    current = set(stripe_names.OBJECT_FIELDS[name].split())

    assert current == CURRENT.object_fields(name)
    assert {link.split(".")[0] for link in LINKS.get(name, ())} <= current
    assert not current & set(stripe_names.RETIRED_OBJECT_FIELDS.get(name, "").split())
