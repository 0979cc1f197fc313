"""Lists, search and `expand`."""

import pytest

from tests.conformance.making import ids, unique
from tests.conformance.target import eventually


def test_payments_list_by_customer_and_date_and_charges_by_intent_too(api, make):
    paid, other = make.payment(), make.payment()
    own = {"customer": paid.customer}
    earlier = {**own, "created": {"lt": paid.created}}

    assert ids(api.payment_intents.list(own)) == [paid.id]
    assert ids(api.charges.list(own)) == [paid.latest_charge]
    assert ids(api.payment_intents.list(earlier)) == ids(api.charges.list(earlier)) == []
    assert ids(api.charges.list({"payment_intent": other.id})) == [other.latest_charge]


def test_listing_by_email_minds_case(api, make):
    customer = make.customer(email=f"a{unique()}@example.com")

    assert ids(api.customers.list({"email": customer.email})) == [customer.id]
    assert ids(api.customers.list({"email": customer.email.capitalize()})) == []


def test_search_ignores_case_and_takes_substrings_negation_metadata_and_pages(api, make):
    tag = unique()
    ada = make.customer(email=f"ada{tag}@example.com", metadata={"run": tag, "tier": "gold"}).id
    ben = make.customer(email=f"ben{tag}@example.com", metadata={"run": tag}).id
    both = f"metadata['run']:'{tag}'"

    def found(query):
        return set(ids(api.customers.search({"query": query})))

    eventually(lambda: found(both) == {ada, ben})
    assert found(f"email:'ADA{tag}@example.com'") == found(f"email~'ada{tag}'") == {ada}
    assert found(f"{both} AND -metadata['tier']:'gold'") == {ben}
    assert found(f"email~'ada{tag}' OR email~'ben{tag}'") == {ada, ben}
    first = api.customers.search({"query": both, "limit": 1})
    second = api.customers.search({"query": both, "limit": 1, "page": first.next_page})
    assert (first.object, first.has_more) == ("search_result", True)
    assert {*ids(first), *ids(second)} == {ada, ben}


@pytest.mark.parametrize("query", ["name~'ad'", "name:'a' AND name:'b' OR name:'c'"])
def test_search_refuses_a_short_substring_and_and_with_or(api, refused, query):
    assert refused(api.customers.search, {"query": query}).http_status == 400


def test_a_list_is_newest_first_ten_to_a_page_and_pages_both_ways(api, make):
    customer, entries = make.customer().id, api.customers.balance_transactions
    made = [entries.create(customer, {"amount": -1, "currency": "usd"}).id for _ in range(11)][::-1]
    first = entries.list(customer)
    back = entries.list(customer, {"limit": 2, "ending_before": made[5]})

    assert (first.object, first.url) == ("list", f"/v1/customers/{customer}/balance_transactions")
    assert (ids(first), first.has_more) == (made[:10], True)
    assert [it.id for it in first.auto_paging_iter()] == made
    assert (ids(back), back.has_more) == (made[3:5], True)


def test_a_list_refuses_a_bad_limit_two_cursors_and_an_unknown_one(api, charge, refused):
    both = {"starting_after": charge, "ending_before": charge}
    unknown = refused(api.charges.list, {"starting_after": "ch_nothing"})

    assert (unknown.http_status, unknown.code) == (400, "resource_missing")
    for params in (both, {"limit": 0}, {"limit": 101}):
        assert refused(api.charges.list, params).http_status == 400


def test_expand_goes_four_levels_deep_and_starts_at_data_on_a_list(api, plan, refused):
    def listed(path):
        return api.subscriptions.list({"customer": plan.customer, "expand": [path]})

    assert plan.read("items.data.price.product")["items"].data[0].price.product.name
    assert listed("data.customer").data[0].customer.id == plan.customer
    for path in ("data.items.data.price.product", "customer"):
        assert refused(listed, path).http_status == 400
