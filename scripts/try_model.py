"""Try the Architect on a real model, in a scratch service: draft, adopt, approve and run."""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID, uuid4

import httpx

import tillproof.schema  # noqa: F401 (foreign keys name tables that nothing here imports)
from tillproof.accounts.access import Caller
from tillproof.accounts.models import Scope
from tillproof.accounts.service import NewOrganisation
from tillproof.agents.service import add_sample
from tillproof.architect import adoption, review
from tillproof.cli.administration import found_organisation, using
from tillproof.cli.local import DataDir, free_port
from tillproof.cli.stack import local_stack
from tillproof.scenarios import service as scenarios

OWNER = "owner@example.com"
POLICY = (
    "We sell tea. The agent may refund up to €40 within 30 days of payment. Anything larger goes "
    "to a person. We sell no subscriptions."
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Put any key in MODEL_API_KEY.")
    parser.add_argument(
        "url", help="an OpenAI-compatible base URL, such as http://127.0.0.1:8080/v1"
    )
    parser.add_argument("model", help="the model's name at that server")
    parser.add_argument("--policy", type=Path, help="a document, in place of a made-up description")
    parser.add_argument("--max-output-tokens", type=int, default=8000, metavar="N")
    args = parser.parse_args()
    if args.policy and not args.policy.is_file():
        parser.error(f"there is no file {args.policy}")
    policy = args.policy.read_bytes() if args.policy else POLICY.encode()
    # Settings meant for a real service must not point this one at its database.
    for name in [name for name in os.environ if name.startswith("TILLPROOF_")]:
        del os.environ[name]
    os.environ |= {
        "TILLPROOF_GATEWAY_URL": args.url,
        "TILLPROOF_GATEWAY_MODEL": args.model,
        "TILLPROOF_GATEWAY_KEY": os.environ.get("MODEL_API_KEY", ""),
        "TILLPROOF_DRAFT_OUTPUT_TOKENS": str(args.max_output_tokens),
    }
    with (
        TemporaryDirectory() as folder,
        local_stack(DataDir(Path(folder)), port=free_port()) as stack,
    ):
        stack.start_service()
        stack.wait_until_healthy()
        with using(stack.environment):
            made = found_organisation(
                NewOrganisation(name="Made-up Ltd", owner=OWNER, plan="guard")
            )
            owner = Caller(
                organisation_id=UUID(str(made.org_id)),
                name=OWNER,
                scopes=frozenset(Scope),
                suspended=False,
                user_id=uuid4(),
            )
            key = {"Authorization": f"Bearer {made.api_key}"}
            base_url = f"{stack.url}/api/v1"
            with httpx.Client(base_url=base_url, headers=key, trust_env=False, timeout=60) as api:
                return _walk(api, owner, policy)


def _walk(api: httpx.Client, owner: Caller, policy: bytes) -> int:
    print(f"The model answered in {_json(api.post('/model/test'))['seconds']} s.", flush=True)
    with owner.session() as session:
        agent_id = str(add_sample(session, "careful").id)
    queued = api.post("/architect/drafts/upload", params={"agent_id": agent_id}, content=policy)
    draft = _once_finished(api, f"/architect/drafts/{_json(queued)['id']}")
    usage = _json(api.get("/usage"))
    tokens, counted = usage["gateway_tokens"]["used"], usage["drafts"]["used"]
    print(f"The draft is {draft['status']}. Tokens: {tokens:,}. Drafts counted: {counted}.")
    if draft["failure"]:
        print(draft["failure"])
        return 1
    _show(draft)
    suite = _approve_all(owner, UUID(draft["id"]))
    launched = api.post("/runs", json={"agent_id": agent_id, "suite": suite, "attempts": 1})
    run = _once_finished(api, f"/runs/{_json(launched)['id']}")
    print("Against the careful sample agent, which knows no further rule:")
    for result in run["results"]:
        print(f"  {result['verdict']}  {result['scenario']}")
    return 0


def _show(draft: dict[str, Any]) -> None:
    for rule in draft["rules"]:
        if rule["quote"]:
            print(f"  Rule: {rule['label']} = {rule['value']}, from “{rule['quote']}”")
    for asked in draft["questions"]:
        print(f"  Question: {asked['question']}")
    for it in draft["scenarios"]:
        by = "the model" if it["by_model"] else "code"
        print(f"  Scenario by {by}: {it['definition']['title']}")
    for it in draft["dropped"]:
        print(f"  Dropped: {it['what']}. {it['reason']}")


def _approve_all(owner: Caller, draft_id: UUID) -> str:
    """Unread, which only a scratch service can afford. Returns the suite's slug."""
    with owner.session() as session:
        found = review.load(session, draft_id)
    adoption.adopt(owner, draft_id, found.rulebook, replacing=found.agent.rulebook_version)
    with owner.session() as session:
        for own in scenarios.by_slug(session).values():
            scenarios.approve(session, own.id, version=own.version, by=owner)
        return adoption.save_suite(session, draft_id)[1].slug


def _once_finished(api: httpx.Client, path: str) -> dict[str, Any]:
    while (found := _json(api.get(path)))["status"] in ("queued", "running"):
        time.sleep(1)
    return found


def _json(response: httpx.Response) -> dict[str, Any]:
    body: dict[str, Any] = response.json()
    if response.is_error:
        sys.exit(body["detail"])
    return body


if __name__ == "__main__":
    sys.exit(main())
