from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import MEANING_OF, Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.accounts.models import Scope
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.settings import settings
from tillproof.teams import key_rights
from tillproof.teams.schemas import NewKey

_KEYS = "/settings/keys"
# Only people change members, keys and the plan, so a key gets less from this scope than an owner.
_MEANINGS = {**MEANING_OF, Scope.ADMINISTER: "list members, read the audit log and export all data"}
router = APIRouter(prefix=_KEYS)


@router.get("")
def keys_page(request: Request, caller: MayRead) -> Response:
    key_rights.require_access(caller)
    return _list(request, caller, Form({"scopes": [Scope.RUN]}))


@router.post("")
def create_key(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        new = form.parse(NewKey, scopes=form.every("scopes"))
        key, secret = key_rights.create(session, caller, new)
        # Not a redirect, which would have to keep the key somewhere on the way.
        url = settings().public_url
        return render(request, "teams/new_key.html", key=key, secret=secret, url=url)
    return _list(request, caller, form)


@router.post("/{key_id}/revoke")
def revoke_key(caller: MayRead, key_id: UUID) -> Response:
    with caller.session() as session:
        key = key_rights.revoke(session, caller, key_id)
    return redirect(_KEYS, f"The key “{key.name}” is revoked, and no longer works.")


def _list(request: Request, caller: Caller, form: Form) -> Response:
    with caller.session() as session:
        working, ended = key_rights.listed(session)
    return render(
        request,
        "teams/keys.html",
        status=form.status,
        form=form,
        working=working,
        ended=ended,
        revocable={it.key.id for it in working if key_rights.may_revoke(caller, it.key)},
        meanings={scope: it for scope, it in _MEANINGS.items() if scope in caller.scopes},
    )
