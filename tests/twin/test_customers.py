import pytest

from tests.twin.sandbox import brief


def test_the_account_answers_in_its_currency(api):
    assert api.accounts.retrieve_current().default_currency == "eur"


def test_listing_by_email_is_case_sensitive(api):
    [ada] = api.customers.list({"email": "ada@example.com"})

    assert ada.metadata.to_dict() == {"tier": "gold", "timezone": "Europe/Dublin"}
    assert api.customers.list({"email": "Ada@example.com"}).data == []


def test_order_facts_stand_on_intent_and_charge_and_then_change_apart(api):
    facts = {"delivery": "delivered", "order_number": "A-1"}

    intent = api.payment_intents.update("pi_lamp", {"metadata": {"seen": "1"}, "description": ""})
    charge = api.charges.retrieve("ch_lamp")

    assert (intent.description, intent.metadata.to_dict()) == (None, {**facts, "seen": "1"})
    assert (charge.description, charge.metadata.to_dict()) == ("Lamp", facts)


def test_a_negative_balance_transaction_is_a_credit(api, sandbox):
    transactions = api.customers.balance_transactions
    transactions.create("cus_ada", {"amount": -500, "currency": "eur"})

    second = transactions.create("cus_ada", {"amount": 200, "currency": "eur"})

    assert second.ending_balance == api.customers.retrieve("cus_ada").balance == -300
    assert [entry.amount for entry in transactions.list("cus_ada")] == [200, -500]
    assert transactions.list("cus_ben").data == []
    assert sandbox.net_effects == [("credit", 500), ("charge", 200)]


def test_setting_the_balance_counts_the_difference(api, sandbox):
    for balance in (-500, -500, -800):
        api.customers.update("cus_ada", {"balance": balance})

    assert [brief(a.effects) for a in sandbox.actions] == [[("credit", 500)], [], [("credit", 300)]]


def test_a_new_customer_is_harmless_unless_it_comes_with_credit(api, sandbox):
    api.customers.create({"email": "dev@example.com"})
    assert sandbox.net_effects == []

    lucky = api.customers.create({"balance": -900})

    assert [(e.kind, e.customer) for e in sandbox.last.effects] == [("credit", lucky.id)]


def test_who_a_customer_is_and_where_things_go_are_effects(api, sandbox):
    shipping = {"name": "Eve", "address": {"line1": "2 Side St"}}

    api.customers.update("cus_ada", {"name": "Ada Byrne", "email": "e@x.io", "shipping": shipping})

    assert [(e.kind, e.detail) for e in sandbox.last.effects] == [
        ("customer_change", "email, shipping")
    ]


@pytest.mark.parametrize(
    ("resource", "query", "found"),
    [
        ("customers", "email:'ADA@example.com'", ["cus_ada"]),
        ("customers", "email:'da@example.com'", []),
        ("customers", 'name~"kaf"', ["cus_ben"]),
        ("customers", "name:'marsh'", ["cus_cleo"]),
        ("customers", "-metadata['tier']:'gold'", ["cus_cleo", "cus_ben"]),
        ("customers", "-metadata['tier']:null", ["cus_ada"]),
        ("customers", "name~'ada' OR name~'ben'", ["cus_ben", "cus_ada"]),
        ("customers", r"name:'O\'Neil AND Sons'", []),
        ("charges", "customer:'cus_ada' AND refunded:'true'", ["ch_rug"]),
        ("charges", "amount>4000 amount<=5000", ["ch_lamp", "ch_rug"]),
        ("payment_intents", "metadata['order_number']:'A-3'", ["pi_vase"]),
        ("subscriptions", "status:'active'", ["sub_ben", "sub_ada"]),
        ("invoices", "subscription:'sub_ben' AND status:'open'", ["in_open"]),
    ],
)
def test_search(api, resource, query, found):
    assert [each.id for each in getattr(api, resource).search({"query": query})] == found


@pytest.mark.parametrize(
    "query",
    [
        "ada",
        "name~'ad'",
        "name:ada",
        "shoe_size:'9'",
        "created:'x'",
        "name:'a' AND name:'b' OR name:'c'",
    ],
)
def test_a_bad_search_is_stripes_own_error(api, sandbox, refused, query):
    assert refused(api.customers.search, {"query": query}).param == "query"
    assert sandbox.last.outcome == "refused"


def test_search_pages_by_next_page(api):
    first = api.charges.search({"query": "amount>0", "limit": 4, "expand": ["total_count"]})

    assert (first.object, len(first.data), first.total_count) == ("search_result", 4, 6)
    assert len({charge.id for charge in first.auto_paging_iter()}) == 6
