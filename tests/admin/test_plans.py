import pytest

from tests.harness.people import words


def limit_of(org):
    return org.api.get("/usage").json()["runs"]["limit"]


def test_a_new_plan_can_be_assigned_and_an_edit_reaches_it_at_once(staff, org, plan_fields):
    slug = plan_fields["slug"]
    staff.submit("/admin/new-plan", plan_fields | {"price": "1.234,50 €", "features": "red_team"})
    staff.submit(f"/admin/organisations/{org.id}/plan", {"plan": slug})
    assert limit_of(org) == 7
    assert 'value="€1,234.50"' in staff.get(f"/admin/plans/{slug}").text

    staff.submit(f"/admin/plans/{slug}", plan_fields | {"runs_per_month": "9"})

    assert limit_of(org) == 9
    log = words(staff.get("/admin/log"))
    assert f"Plan edited: {plan_fields['name']} By {staff.email}" in log
    assert "runs per month: 7 → 9" in log
    assert "price: €1,234.50 → none" in log


def test_only_a_listed_plan_is_on_the_landing_page(staff, person, plan_fields):
    here = f"/admin/plans/{plan_fields['slug']}"
    staff.submit("/admin/new-plan", plan_fields | {"is_public": "on"})
    assert plan_fields["name"] in person().get("/").text
    staff.submit(here, plan_fields)
    assert plan_fields["name"] not in person().get("/").text


@pytest.mark.parametrize(
    ("field", "typed", "advice"),
    [
        ("slug", "Free", "Another plan has this slug"),
        ("slug", "a/b", "Use letters, digits"),
        ("concurrency", "0", "greater than or equal to 1"),
        ("seats", "five", "Enter a whole number"),
        ("seats", "9" * 30, "less than or equal to"),
        ("agents", "", "Fill this in"),
        ("price", "$5", "EUR"),
        ("price", "99999999999", "more than a plan can cost"),
        ("currency", "euros", "use a code such as EUR"),
        ("stripe_price_id", "prod_1", "starts with price_"),
        ("features", "telepathy", "Choose one from the list"),
    ],
)
def test_a_mistake_is_named_and_what_was_typed_is_kept(staff, plan_fields, field, typed, advice):
    page = staff.submit("/admin/new-plan", plan_fields | {field: typed})
    assert page.status_code == 422
    assert advice in words(page)
    assert f'value="{plan_fields["name"]}"' in page.text
    assert staff.get(f"/admin/plans/{plan_fields['slug']}").status_code == 404


def test_two_plans_cannot_share_a_stripe_price(staff, plan_fields):
    priced = plan_fields | {"stripe_price_id": f"price_{plan_fields['slug'][-8:]}"}
    assert staff.submit("/admin/new-plan", priced).status_code == 200
    second = staff.submit("/admin/new-plan", priced | {"slug": f"{priced['slug']}-2"})
    assert f"The {priced['name']} plan has this price" in words(second)
