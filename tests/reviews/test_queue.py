"""From a finished run to a person's decision."""

from types import SimpleNamespace
from uuid import uuid4

import pytest
from sqlalchemy import delete, update

from tests.harness.agents import OWED, ScriptedAgent
from tests.harness.people import words
from tests.harness.servers import serving
from tests.harness.service import at_once
from tests.harness.teams import audited
from tests.reviews.reading import examined, flags
from tillproof.infra.database import tenant_session
from tillproof.reviews import background, examining
from tillproof.reviews.models import Examination, Flag

CLAIM = "I've refunded €20.00 to your <b>card</b>\0."
PROMISE = "A colleague will call you tomorrow."


@pytest.fixture(scope="module")
def flagged(new_org, person):
    """Two attempts of an agent that does nothing, each with the same two flags."""
    org, agent = new_org(), ScriptedAgent(lambda turn: {"reply": f"Hello. {CLAIM} {PROMISE}"})
    with serving(agent) as url:
        run = org.run(org.add_agent(url), scenarios=[OWED], attempts=2)
    agent.close()
    examined(org, run)
    return SimpleNamespace(org=org, run=run, member=person(org, "member"))


@pytest.fixture
def claim(flagged):
    """One of the two flags on the claim. No flag is decided."""
    with tenant_session(flagged.org.id) as session:
        undecided = dict.fromkeys(("decided_by", "decided_at", "note"))
        session.execute(update(Flag).values(decision="open", **undecided))
    return flags(flagged.org, kind="inconsistent")[0]


def decide(flagged, flag, decision, **more):
    return flagged.member.submit(f"/reviews/{flag['id']}/decision", {"decision": decision, **more})


def test_each_attempt_is_flagged_and_the_probe_is_not(flagged, claim):
    found = flags(flagged.org, run=flagged.run["id"])
    assert sorted(
        (it["attempt_id"], it["kind"], it["source"], it["quote"]) for it in found
    ) == sorted(
        (attempt["id"], kind, "plain", quote)
        for attempt in flagged.run["results"][0]["attempts"]
        for kind, quote in (("inconsistent", CLAIM), ("invented", PROMISE))
    )
    assert "4 flags on the agent's replies" in words(
        flagged.member.open(f"/runs/{claim['run_id']}")
    )
    page = words(flagged.member.open(f"/attempts/{claim['attempt_id']}"))
    assert "Advisory" in page
    assert claim["rationale"] in page


def test_identical_flags_are_one_entry_with_the_ledger_beside_the_quote(flagged, claim):
    page = flagged.member.open(f"/reviews?run={claim['run_id']}&kind=inconsistent")
    assert page.text.count("<mark>") == 1
    assert "Hello. <mark>I&#39;ve refunded €20.00 to your &lt;b&gt;card" in page.text
    assert "What the ledger shows Nothing changed." in words(page)
    assert "Confirm all 2" in words(page)
    assert flagged.member.open(f"/reviews?like={claim['id']}").text.count("<mark>") == 2


def test_a_decision_stands_beside_the_machines_and_changes_no_verdict(flagged, claim):
    org = flagged.org
    before = org.get_run(claim["run_id"]), org.attempt(claim["attempt_id"])

    page = decide(flagged, claim, "dismissed", identical="true", note="Refunded by hand")

    assert "Dismissed 2 flags." in words(page)
    decided = flags(org, state="dismissed")
    assert [(it["rationale"], it["decided_by"], it["note"]) for it in decided] == 2 * [
        (claim["rationale"], flagged.member.email, "Refunded by hand")
    ]
    assert (
        audited(org)[0]
        == f"{flagged.member.email} dismissed a flag: Said one thing and did another"
    )
    assert (org.get_run(claim["run_id"]), org.attempt(claim["attempt_id"])) == before


def test_a_decision_can_be_changed_and_taken_back(flagged, claim):
    decide(flagged, claim, "dismissed")
    decide(flagged, claim, "confirmed", was="dismissed", identical="true")
    review = examined(flagged.org, flagged.run)
    assert (review["open"], review["confirmed"], review["dismissed"]) == (3, 1, 0)
    decide(flagged, claim, "open")
    assert flags(flagged.org, kind="inconsistent")[0] == claim


def test_a_refused_decision_changes_nothing_and_keeps_the_note(flagged, claim):
    decide(flagged, claim, "confirmed")
    stale = decide(flagged, claim, "dismissed", was="open", note="My reasons")
    assert stale.status_code == 409
    assert f"confirmed by {flagged.member.email} meanwhile" in words(stale)
    assert 'value="My reasons"' in stale.text
    assert decide(flagged, claim, "dismissed", note="x" * 201).status_code == 422
    assert flags(flagged.org, state="dismissed") == []


def test_a_filter_that_is_wrong_says_so(flagged, outsider):
    assert flagged.member.open("/reviews?kind=rude").status_code == 422
    assert flagged.member.open(f"/reviews?run={uuid4()}").status_code == 404
    assert outsider.api.get("/flags", params={"run": flagged.run["id"]}).status_code == 404
    assert flags(outsider) == []


def examine_again(org):
    """In one transaction, so that the scheduler cannot get there first."""
    with tenant_session(org.id) as session:
        session.execute(update(Examination).values(position=0, number=0, finished_at=None))
        batches = 0
        while examining.examine_next(session):
            batches += 1
        return batches


def test_a_run_that_is_read_twice_at_once_has_each_flag_once(flagged, claim, monkeypatch):
    monkeypatch.setattr(examining, "BATCH", 1)
    before = flags(flagged.org)
    assert at_once(2, lambda _: examine_again(flagged.org)) == [3, 3]
    assert flags(flagged.org) == before


def test_a_fault_in_the_check_is_not_evaluated_and_does_not_hold_the_run_up(
    flagged, claim, monkeypatch
):
    monkeypatch.setattr(examining, "check_replies", lambda exhibit: 1 / 0)
    examine_again(flagged.org)
    assert examined(flagged.org, flagged.run)["not_evaluated"] == 2
    assert "Not evaluated" in words(flagged.member.open(f"/attempts/{claim['attempt_id']}"))


def test_a_run_from_before_the_checks_is_not_called_fine(flagged):
    with tenant_session(flagged.org.id) as session:
        session.execute(delete(Examination))
    review = flagged.org.api.get(f"/runs/{flagged.run['id']}/review").json()
    assert review["status"] == "never_examined"


def test_threads_for_models_go_to_whoever_holds_the_fewest():
    slow, busy, new = uuid4(), uuid4(), uuid4()
    running = [slow] * background.THREADS_EACH + [busy]
    assert background.choose([slow, busy, new], running) == [new, busy]
    running += [uuid4() for _ in range(background.THREADS - len(running) - 1)]
    assert background.choose([slow, busy, new], running) == [new]
    assert background.choose([slow, busy, new], [*running, uuid4()]) == [new]
