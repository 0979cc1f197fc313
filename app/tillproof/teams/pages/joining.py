"""The page that an invitation's link opens. It is public: the token is what admits."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from tillproof.accounts import browser, passwords
from tillproof.accounts.auth import SignedIn, Visitor
from tillproof.infra.database import tenant_session
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.settings import settings
from tillproof.teams import joining
from tillproof.teams.invitations import A_ROLE, ACCEPT_PATH
from tillproof.teams.joining import InvitationEnded, Newcomer, Offer

router = APIRouter(prefix=ACCEPT_PATH)


@router.get("")
def invitation_page(request: Request, form: Submitted) -> Response:
    return _page(request, form)


@router.post("")
def accept_invitation(request: Request, viewer: Visitor, form: Submitted) -> Response:
    token = form.text("token")
    if (offer := _offer(token)) is None:
        return _page(request, form)
    joined, welcome = offer.organisation_id, f"You have joined {offer.organisation_name}."
    with form:
        if viewer:
            with tenant_session(joined, actor=offer.email) as session:
                joining.accept(session, token, viewer.user_id)
            browser.switch_to(request, joined)
            return redirect(browser.HOME, welcome)
        # Hashing may have to queue, which no transaction should wait for.
        password_hash = passwords.hash_of(form.parse(Newcomer).password)
        with tenant_session(joined, actor=offer.email) as session:
            user_id = joining.accept_as_newcomer(session, token, password_hash=password_hash)
        return browser.sign_in(request, user_id, organisation_id=joined, notice=welcome)
    return _page(request, form)


@router.post("/sign-out")
def sign_out_to_accept(request: Request, _: SignedIn, form: Submitted) -> Response:
    response = browser.sign_out(request)
    if _offer(token := form.text("token")):
        response.headers["Location"] = _address(token)
    return response


def _offer(token: str) -> Offer | None:
    try:
        with tenant_session(joining.organisation_of(token)) as session:
            return joining.offer(session, token)
    except InvitationEnded:
        return None


def _address(token: str) -> str:
    return f"{ACCEPT_PATH}?{urlencode({'token': token})}"


def _page(request: Request, form: Form) -> Response:
    token = form.text("token")
    if (offer := _offer(token)) is None:
        ended = InvitationEnded()
        return render(request, "teams/invitation_ended.html", status=ended.status, why=str(ended))
    return render(
        request,
        "teams/invitation.html",
        status=form.status,
        form=form,
        offer=offer,
        a_role=A_ROLE[offer.role],
        sign_in_url=f"/sign-in?{urlencode({'next': _address(token)})}",
        shortest_password=passwords.SHORTEST,
        provider=settings().oidc_name if settings().oidc_issuer else None,
    )
