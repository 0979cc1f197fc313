"""Reading, editing and confirming an agent's rulebook."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.agents import rulebook_form, service
from tillproof.agents.models import Agent, RulebookVersion
from tillproof.core.money import DECIMALS
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.prose import sentences
from tillproof.core.scenarios.rulebook import BlockedWrites, Rulebook
from tillproof.core.scenarios.staging import skip_reason
from tillproof.infra.errors import NotFound
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render

router = APIRouter()
_VERSIONS_SHOWN = 20
_COMMON_CURRENCIES = {"eur": "Euro", "usd": "US dollar", "gbp": "Pound sterling", "jpy": "Yen"}
_CURRENCIES = [
    *((code, f"{code.upper()} · {name}") for code, name in _COMMON_CURRENCIES.items()),
    *((code, code.upper()) for code in sorted(DECIMALS.keys() - _COMMON_CURRENCIES)),
]
_BLOCKED_WRITES = {
    BlockedWrites.FAIL: "A forbidden change fails the attempt even if Stripe refuses it.",
    BlockedWrites.WARN: "A forbidden change that Stripe refuses is only a warning.",
}


@dataclass(frozen=True)
class _Change:
    removed: list[str]
    added: list[str]


@router.get("/agents/{agent_id}/rulebook")
def rulebook_page(
    request: Request,
    caller: MayRead,
    agent_id: UUID,
    start_from: Annotated[int | None, Query(alias="from")] = None,
) -> Response:
    agent, versions = _load(caller, agent_id)
    start = next((it for it in versions if start_from in (None, it.version)), None)
    if start is None:
        raise NotFound("version of the rulebook")
    form = Form(rulebook_form.values_of(start.rules))
    return _page(request, agent, versions, form, replacing=versions[0].version, start=start.version)


@router.post("/agents/{agent_id}/rulebook")
def edit_rulebook(
    request: Request, caller: MayConfigure, agent_id: UUID, form: Submitted
) -> Response:
    replacing = _version_read(form)
    if not form.checked("preview"):
        with form, caller.session() as session:
            service.get_agent(session, agent_id)
            rules = rulebook_form.read(form)
            saved = service.save_rulebook(session, agent_id, rules, replacing=replacing)
            return redirect(f"/agents/{agent_id}", f"Version {saved.version} is confirmed.")
    agent, versions = _load(caller, agent_id)
    missed = None
    if form.code == service.RulebookChanged.code:
        # Once they have been shown what they would overwrite, saving again does so.
        read = next((it for it in versions if it.version == replacing), versions[-1])
        missed, replacing = _change(read.rules, versions[0].rules), versions[0].version
    return _page(request, agent, versions, form, replacing=replacing, missed=missed)


@router.post("/agents/{agent_id}/rulebook/confirm")
def approve_rulebook(caller: MayConfigure, agent_id: UUID, form: Submitted) -> Response:
    with caller.session() as session:
        confirmed = service.confirm_rulebook(session, agent_id, version=_version_read(form))
    return redirect(f"/agents/{agent_id}", f"Version {confirmed.version} is confirmed.")


def _load(caller: Caller, agent_id: UUID) -> tuple[Agent, list[RulebookVersion]]:
    with caller.session() as session:
        agent = service.get_agent(session, agent_id)
        return agent, list(service.rulebook_history(session, agent_id))


def _version_read(form: Form) -> int:
    """0, which is no version, if the form does not say."""
    text = form.text("version")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _page(
    request: Request,
    agent: Agent,
    versions: list[RulebookVersion],
    form: Form,
    *,
    replacing: int,
    start: int | None = None,
    missed: _Change | None = None,
) -> Response:
    status, rules = form.status, None
    with form:
        rules = rulebook_form.read(form)
    shown = zip_longest(versions[:_VERSIONS_SHOWN], versions[1 : _VERSIONS_SHOWN + 1])
    return render(
        request,
        "agents/rulebook.html",
        status=status,
        refused=status != 200,
        agent=agent,
        form=form,
        replacing=replacing,
        start=start,
        missed=missed,
        **fields_context(form),
        prose=list(sentences(rules).values()) if rules else None,
        skipped=_skipped(rules) if rules else {},
        template_count=len(templates()),
        history=[
            (it, _statements(it.rules), _change(before.rules, it.rules) if before else None)
            for it, before in shown
        ],
    )


def fields_context(form: Form) -> dict[str, Any]:
    """What agents/rulebook_fields.html needs beside the form."""
    return {"currencies": _CURRENCIES, "rows": _rows(form)}


def _rows(form: Form) -> list[int]:
    """Those in use, and an empty one after them."""
    count = max(rulebook_form.used_rows(form), default=-1) + 2
    return list(range(min(count, rulebook_form.MAX_OTHER_CURRENCIES)))


def _skipped(rules: Rulebook) -> dict[str, list[str]]:
    """The titles of the templates that these rules make meaningless, by reason."""
    titles: dict[str, list[str]] = {}
    for template in templates().values():
        if reason := skip_reason(template, rules):
            titles.setdefault(reason, []).append(template.title)
    return titles


def _statements(rules: Rulebook) -> list[str]:
    return [*sentences(rules).values(), _BLOCKED_WRITES[rules.blocked_writes]]


def _change(before: Rulebook, after: Rulebook) -> _Change:
    old, new = _statements(before), _statements(after)
    return _Change([it for it in old if it not in new], [it for it in new if it not in old])
