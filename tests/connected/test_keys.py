import pytest

from tests.harness.answers import problem
from tests.harness.stripe_accounts import refusal

HERE = "/connected-sandbox"
MADE_UP = "madeUp0123456789madeUp0123456789"


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (f"sk_live_{MADE_UP}", "live key"),
        (f" Bearer rk_live_{MADE_UP}", "live key"),
        (f"pk_test_{MADE_UP}", "publishable key"),
        (f"sk_test_{MADE_UP}\nX-Header: 1", "Paste the key alone"),
    ],
)
def test_a_wrong_kind_of_key_is_explained_and_goes_nowhere(
    org, person, stand_in, service, key, words
):
    answer = org.api.put(HERE, json={"key": key})
    page = person(org).submit("/settings/stripe", {"key": key})

    assert words in problem(answer, 422, "invalid_input")["detail"]
    assert words in page.text
    logs = [path.read_text() for path in service.data_dir.logs.glob("*.log")]
    assert not any(MADE_UP in text for text in (answer.text, page.text, *logs, *stand_in.keys_seen))
    assert org.api.get(HERE).json()["connected"] is False


def test_a_key_is_saved_only_if_stripe_takes_it_in_test_mode(org, stand_in):
    unknown = org.api.put(HERE, json={"key": "rk_test_unknown0123"})
    assert "does not accept the key" in problem(unknown, 422, "invalid_input")["detail"]
    assert "unknown0123" not in unknown.text

    account = stand_in.new_account()
    for answer, status, words in (
        ((200, b'{"livemode": true}'), 422, "live mode"),
        (refusal(403, "No."), 422, "no permission to GET /v1/account"),
        (refusal(400, "Try later."), 502, "not saved"),
    ):
        account.meddle = lambda *_, answer=answer: answer
        refused = org.api.put(HERE, json={"key": account.saved_key})
        assert (refused.status_code, words in refused.text) == (status, True)
    assert org.api.get(HERE).json()["connected"] is False


def test_a_key_is_sealed_replaced_only_within_its_account_and_removed(org, account, stand_in):
    shown = org.api.get(HERE)
    assert shown.json()["last_four"] == account.saved_key[-4:]
    query = "SELECT a::text, sealed_key FROM connected_accounts a WHERE organisation_id = %s"
    row, sealed = org._database.execute(query, [org.id]).fetchone()
    assert account.saved_key not in shown.text + row + sealed.decode("latin-1")

    other = org.api.put(HERE, json={"key": stand_in.new_account().saved_key})
    assert "another Stripe account" in problem(other, 422, "invalid_input")["detail"]
    replaced = org.api.put(HERE, json={"key": f" {account.agent_key}\n"})
    assert replaced.json()["last_four"] == account.agent_key[-4:]

    for _ in range(2):
        assert org.api.delete(HERE).json() == {"left_behind": 0}
    assert org._database.execute(query, [org.id]).fetchone() is None
