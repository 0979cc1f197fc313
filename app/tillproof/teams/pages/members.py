from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts import keys
from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayAdminister, MayRead
from tillproof.accounts.models import Role
from tillproof.billing import plans
from tillproof.billing.models import Limit
from tillproof.infra import mail
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.teams import invitations, members
from tillproof.teams.schemas import NewInvitation, NewRole

_MEMBERS = "/settings/members"
_LEFT = "You have left the organisation."
router = APIRouter(prefix=_MEMBERS)


@router.get("")
def members_page(request: Request, caller: MayRead) -> Response:
    return _list(request, caller)


@router.post("/invitations")
def invite(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    with form, caller.session() as session:
        invitation = invitations.invite(session, caller, form.parse(NewInvitation))
        return redirect(_MEMBERS, _sent(invitation.email))
    return _list(request, caller, form=form)


@router.post("/invitations/{invitation_id}/resend")
def resend_invitation(request: Request, caller: MayAdminister, invitation_id: UUID) -> Response:
    button = Form()
    with button, caller.session() as session:
        invitation = invitations.resend(session, caller, invitation_id)
        return redirect(_MEMBERS, f"{_sent(invitation.email)} The earlier link no longer works.")
    return _list(request, caller, button=button)


@router.post("/invitations/{invitation_id}/withdraw")
def withdraw_invitation(caller: MayAdminister, invitation_id: UUID) -> Response:
    with caller.session() as session:
        invitation = invitations.withdraw(session, caller, invitation_id)
    return redirect(_MEMBERS, f"The invitation to {invitation.email} is withdrawn.")


@router.post("/leave")
def leave(request: Request, caller: MayRead) -> Response:
    button = Form()
    with button, caller.session() as session:
        members.leave(session, caller)
        return redirect("/overview", _LEFT)
    return _list(request, caller, button=button)


@router.get("/{member_id}")
def member_page(request: Request, caller: MayAdminister, member_id: UUID) -> Response:
    return _one(request, caller, member_id)


@router.post("/{member_id}/role")
def change_role(
    request: Request, caller: MayAdminister, member_id: UUID, form: Submitted
) -> Response:
    with form, caller.session() as session:
        member, role = members.get(session, member_id), form.parse(NewRole).role
        members.change_role(session, caller, member.id, role)
        return redirect(_MEMBERS, f"{member.email} is now {invitations.A_ROLE[role]}.")
    return _one(request, caller, member_id, form)


@router.post("/{member_id}/remove")
def remove_member(request: Request, caller: MayAdminister, member_id: UUID) -> Response:
    button = Form()
    with button, caller.session() as session:
        member = members.remove(session, caller, member_id)
        if member.id == caller.user_id:
            return redirect("/overview", _LEFT)
        return redirect(_MEMBERS, f"{member.email} has been removed.")
    return _list(request, caller, button=button)


def _sent(email: str) -> str:
    if mail.is_printed():
        return f"No mail server is set up, so the invitation for {email} went to the console."
    return f"An invitation is on its way to {email}."


def _list(
    request: Request, caller: Caller, *, form: Form | None = None, button: Form | None = None
) -> Response:
    """`form` is the invitation form, and `button` holds the refusal of any other action."""
    form, button = form or Form({"role": Role.MEMBER}), button or Form()
    with caller.session() as session:
        return render(
            request,
            "teams/members.html",
            status=max(form.status, button.status),
            form=form,
            button=button,
            members=members.everyone(session),
            invitations=invitations.pending(session),
            seats_used=members.seats_used(session),
            seats=plans.terms(session).limits[Limit.SEATS],
            own_keys=keys.working(session, creator_id=caller.user_id),
            lifetime_days=invitations.LIFETIME.days,
        )


def _one(request: Request, caller: Caller, member_id: UUID, form: Form | None = None) -> Response:
    with caller.session() as session:
        member = members.get(session, member_id)
        form = form or Form({"role": member.role})
        return render(
            request,
            "teams/member.html",
            status=form.status,
            form=form,
            member=member,
            only_owner=members.owners(session) == [member],
            keys=keys.working(session, creator_id=member.id),
            operator_keys=[key for key in keys.working(session) if key.creator_id is None],
            invited=[it for it, _ in invitations.pending(session) if it.inviter_id == member.id],
        )
