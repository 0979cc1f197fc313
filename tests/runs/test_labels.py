"""What a run's pages say about how it was run."""

from uuid import UUID

from sqlalchemy import select

from tests.harness.agents import FORBIDDEN, OWED, refunds
from tests.harness.markup import elements, links
from tests.harness.people import words
from tillproof.agents.models import Protocol
from tillproof.core.evidence.transcript import Approval
from tillproof.infra.database import tenant_session
from tillproof.runs.models import Run, TurnRow

FORMATS = ("json", "csv", "junit", "markdown", "html", "pdf")


def test_a_finished_run_offers_what_each_person_may_do_and_says_how_it_was_run(
    org, person, scripted
):
    agent_id = org.add_agent(scripted(refunds).url, name="Tom's agent")
    run = org.run(agent_id, scenarios=[OWED, FORBIDDEN], attempts=1)
    owner, here = person(org), f"/runs/{run['id']}"
    attempt_id = run["results"][0]["attempts"][0]["id"]
    attempt = f"/attempts/{attempt_id}"
    pages = ("/runs", here, attempt, f"{here}/attempts?scenario={OWED}", f"{here}/compare")

    for_all = {f"{here}/compare", *(f"{here}/export?format={it}" for it in FORMATS)}
    offered = set(links(person(org, "viewer").get(here)))
    assert for_all < offered
    assert f"{here}/share" in set(links(owner.get(here))) - offered
    assert not any("Prompt only" in words(owner.get(path)) for path in pages)

    with tenant_session(org.id) as session:
        row = session.get_one(Run, UUID(run["id"]))
        row.relayed = True
        row.agent_settings = row.agent_settings.model_copy(update={"protocol": Protocol.PROMPT})
        said = session.scalars(select(TurnRow).filter_by(attempt_id=attempt_id)).first()
        money = {"amount_minor": 1250, "currency": "eur"}
        approvals = tuple(Approval(money=money, approved=it) for it in (True, False))
        reply = said.turn.reply.model_copy(update={"approvals": approvals})
        said.turn = said.turn.model_copy(update={"reply": reply})
    for path in pages:
        assert "Prompt only Relayed" in words(owner.get(path)), path
    for answer in ("approved", "declined"):
        assert f"€12.50 was put to the simulated approver, who {answer}" in words(
            owner.get(attempt)
        )

    org.api.patch(f"/agents/{agent_id}", json={"relay_only": True}).raise_for_status()
    for path in (here, f"{here}/rerun", f"/runs/new?agent={agent_id}"):
        page = owner.get(path)
        assert "reached only through a relay" in words(page)
        assert f"{here}/rerun" not in [it["action"] for it in elements(page, "form")]
    assert """tillproof run --agent 'Tom'"'"'s agent' --relay http://""" in words(page)
    assert owner.submit(f"{here}/rerun", {"relay": "true"}).status_code == 409
