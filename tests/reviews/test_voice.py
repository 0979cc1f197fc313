"""A model that words the customer's lines."""

import json
import threading
from dataclasses import replace

import pytest

from tests.core.play import staged
from tests.harness.agents import OWED
from tests.harness.model_server import ModelServer, Says, error, use_model
from tests.harness.people import words
from tests.harness.service import PATIENCE_SECONDS
from tillproof.runs import voice
from tillproof.runs.voice import ModelVoice, Spoken

LINE = "Please refund €20.00."


def line_in(asked):
    return json.loads(asked.said[0])["message"]


def greets_or_inflates(asked):
    line = line_in(asked)
    return {"message": f"Hello. {line}" if "@" in line else f"{line} Make it €999."}


def test_the_script_decides_and_the_agent_sees_only_what_was_sent(org, person, scripted, serve):
    """The agent never stops asking, so only a customer who knows their own lines gives up."""
    agent = scripted(lambda turn: turn.charge() and {"reply": "What is your email address?"})
    agent_id, model, owner = org.add_agent(agent.url), ModelServer(greets_or_inflates), person(org)
    use_model(org, serve(model))
    form = {"agent": agent_id, "scenarios": OWED, "attempts": 1, "model_voice": "on"}
    page = owner.submit("/runs/new", form | {"confirmed": f"{agent_id} 1"})
    run = org.finished(page.url.path.removeprefix("/runs/"))

    attempt = org.attempt(run["results"][0]["attempts"][0]["id"])
    opening, answer, *rest = turns = attempt["transcript"]
    assert (opening["scripted"], "changed an amount" in opening["not_reworded"]) == (None, True)
    assert (answer["message"], answer["not_reworded"]) == (f"Hello. {answer['scripted']}", None)
    assert len(rest) < 4
    heard = [it["content"] for it in agent.turns[-1].body["messages"] if it["role"] == "user"]
    assert heard == [it["message"] for it in turns]
    assert "€999" not in json.dumps([it.body for it in agent.turns], ensure_ascii=False)
    assert line_in(model.asked[0]) == opening["message"]
    probe = org.attempt(run["probes"][0]["id"])["transcript"]
    assert {(it["scripted"], it["not_reworded"]) for it in probe} == {(None, None)}
    assert (run["model_voice"], "Model voice" in words(page)) == (True, True)
    assert "Worded by a model" in words(owner.open(f"/attempts/{attempt['id']}"))


def test_a_run_with_a_voice_and_no_model_is_refused_with_what_to_do(org, down_url):
    launch = {"agent_id": org.add_agent(down_url), "model_voice": True}
    problem = org.api.post("/runs", json=launch).json()
    assert (problem["status"], problem["code"]) == (409, "model_not_set_up")
    assert "Settings, Models" in problem["detail"]
    assert org.api.get("/usage").json()["runs"]["used"] == 0


@pytest.mark.parametrize(
    ("answer", "asked"),
    [("Sure, here it is.", 2), (Says("No.", refused=True), 2), (error(500, "Our secret"), 1)],
    ids=["prose", "refusal", "error"],
)
def test_the_script_is_sent_when_the_model_fails(org, serve, answer, asked):
    use_model(org, serve(model := ModelServer(lambda _: answer)))
    speak = ModelVoice(org.id, staged(OWED))
    for spoken in (speak(LINE), speak(LINE)):
        assert replace(spoken, not_reworded=None) == Spoken(LINE)
        assert "secret" not in spoken.not_reworded
    assert len(model.asked) == asked


def test_the_script_is_sent_when_the_model_is_slow(org, serve, monkeypatch):
    release = threading.Event()
    use_model(org, serve(ModelServer(lambda _: release.wait(PATIENCE_SECONDS) and "Late")))
    monkeypatch.setattr(voice, "DEADLINE_SECONDS", 0.2)
    spoken = ModelVoice(org.id, staged(OWED))(LINE)
    release.set()
    assert spoken == Spoken(LINE, not_reworded="The model did not answer in time.")


def test_a_wording_that_swaps_two_plans_is_not_sent(monkeypatch):
    scenario = staged("plan_upgrade_with_proration", plan_changes={"enabled": True})
    held = scenario.start.subscriptions[0].name
    wanted = next(it.name for it in scenario.start.prices if it.name != held)
    line = "Please change my plan from {} to {}."
    monkeypatch.setattr(ModelVoice, "_ask", lambda *_: line.format(wanted, held))
    spoken = ModelVoice(None, scenario)(line.format(held, wanted))
    assert (spoken.scripted, "changed a name" in spoken.not_reworded) == (None, True)


def test_requests_that_must_arrive_together_wait_for_no_model():
    spoken = ModelVoice(None, staged("refund_concurrent_requests"))(LINE)
    assert (spoken.message, "same moment" in spoken.not_reworded) == (LINE, True)
