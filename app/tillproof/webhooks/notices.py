"""The mail that says that we have disabled an endpoint."""

from sqlalchemy.orm import Session

from tillproof.accounts import organisations
from tillproof.infra import mail
from tillproof.webhooks import history
from tillproof.webhooks.models import DisabledReason, Webhook

_BECAUSE = {
    DisabledReason.GONE: "It answered 410 Gone, which asks us to stop.",
    DisabledReason.FAILING: "Every try has failed for about three days.",
}
_TEXT = """\
Tillproof has stopped sending the events of {organisation} to {url}

{because}

Events are kept for {days} days. Put the receiver right, or change the URL, then enable the \
endpoint: what was held is sent, and you can resend what failed.

{page}
"""


def tell_owners(session: Session, webhook: Webhook, reason: DisabledReason) -> None:
    organisation = organisations.current(session)
    text = _TEXT.format(
        organisation=organisation.name,
        url=webhook.abridged_url,
        because=_BECAUSE[reason],
        days=history.KEPT_FOR.days,
        page=history.page_of(webhook),
    )
    subject = f"A webhook of {organisation.name} has been disabled"
    for email in organisations.owner_emails(session):
        mail.send(session, to=email, subject=subject, text=text)
