from tests.harness.model_server import KEY, MODEL, TOKENS, ModelServer, in_turn
from tests.harness.people import words
from tests.tenancy.test_secrets import stored_in_the_clear

PAGE = "/settings/models"


def test_a_key_is_saved_tested_never_shown_and_removed(service, org, person, serve):
    owner, url = person(org), serve(ModelServer(in_turn("Hello")))
    assert "No model is set up" in words(owner.get(PAGE))
    assert org.api.post("/model/test").json()["code"] == "model_not_set_up"
    form = {"provider": "compatible", "model": "misspelt", "base_url": f"{url}/v1"}
    saved = owner.submit(PAGE, form | {"key": f" {KEY}\n"})
    assert "no such model" in words(owner.submit(f"{PAGE}/test"))
    owner.submit(PAGE, form | {"model": MODEL})
    assert f"It works: {MODEL} answered" in words(owner.submit(f"{PAGE}/test"))
    usage = org.api.get("/usage").json()
    assert (usage["own_key_tokens"], usage["gateway_tokens"]) == (TOKENS, None)
    assert KEY[-8:] not in saved.text + org.api.get("/model").text
    assert stored_in_the_clear(service, [KEY]) == []
    owner.submit(f"{PAGE}/remove")
    assert org.api.get("/model").json()["source"] == "none"


def test_what_could_not_work_is_refused_and_a_saved_key_goes_nowhere_else(org, down_url):
    def refused(**body):
        response = org.api.put("/model", json={"provider": "compatible", "model": MODEL} | body)
        assert KEY not in response.text
        return [it["field"] for it in response.json().get("errors", [])]

    assert refused() == ["base_url"]
    assert refused(provider="openai") == ["key"]
    assert refused(base_url=down_url, key=f"Bearer {KEY}") == ["key"]
    assert refused(base_url="ftp://example.com") == ["base_url"]
    assert refused(base_url=down_url, key=KEY) == []
    assert refused(base_url="https://elsewhere.example/v1") == ["key"]
