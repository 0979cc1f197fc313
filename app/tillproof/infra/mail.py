"""Mail. It is stored with the change that causes it, and the scheduler sends it."""

import logging
import re
import smtplib
import ssl
import sys
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from urllib.parse import unquote, urlsplit

from pydantic import TypeAdapter
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from tillproof.infra.database import shared_session
from tillproof.infra.errors import Misconfigured
from tillproof.infra.secrets import NO_ORGANISATION, decrypt, encrypt
from tillproof.infra.settings import settings
from tillproof.infra.tables import Base, CreatedAt, Id

_TIMEOUT_SECONDS = 20
# The first is longer than a send should take, since it also keeps other schedulers off the letter.
_WAITS = [timedelta(minutes=minutes) for minutes in (2, 2, 5, 15, 30, 60, 120, 240, 480)]
_LONGEST_LINE = 998
# Control characters could drive the console that mail is printed in; half a character has no UTF-8.
_UNSENDABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

log = logging.getLogger(__name__)


class OutgoingMail(Base):
    __tablename__ = "outgoing_mail"

    id: Mapped[Id]
    # Encrypted, since the links in it sign people in.
    sealed: Mapped[bytes]
    tries: Mapped[int] = mapped_column(server_default="0")
    due_at: Mapped[datetime] = mapped_column(server_default=func.now())
    created_at: Mapped[CreatedAt]


@dataclass(frozen=True)
class _Letter:
    to: str
    subject: str
    text: str


_LETTER = TypeAdapter(_Letter)


def send(session: Session, *, to: str, subject: str, text: str) -> None:
    """Send plain text, if the transaction commits."""
    # A header would decode "=?…?=" in a user's words, and could come out with a line break.
    subject = " ".join(_harmless(subject).split()).replace("=?", "= ?")
    letter = _Letter(to, subject, _harmless(text))
    sealed = encrypt(_LETTER.dump_json(letter), organisation_id=NO_ORGANISATION)
    session.add(OutgoingMail(sealed=sealed))


def is_printed() -> bool:
    """Whether mail goes to the console, for want of an SMTP server."""
    return settings().smtp_url is None


def deliver_due() -> None:
    while row := _claim():
        try:
            _deliver(row)
        except (OSError, ValueError, Misconfigured) as error:
            again = row.tries <= len(_WAITS) and not _is_refused_for_good(error)
            until = "for now" if again else "for good"
            # Not the error's repr: that of an encoding error quotes the SMTP password.
            log.warning("Mail %s failed %s: %s: %s", row.id, until, type(error).__name__, error)
            if again:
                continue
        with shared_session() as session:
            session.execute(delete(OutgoingMail).filter_by(id=row.id))


def _harmless(text: str) -> str:
    return _UNSENDABLE.sub(" ", text)


def _claim() -> OutgoingMail | None:
    due = select(OutgoingMail).where(OutgoingMail.due_at <= func.now()).order_by("due_at")
    with shared_session() as session:
        if row := session.scalar(due.limit(1).with_for_update(skip_locked=True)):
            row.due_at = func.now() + _WAITS[min(row.tries, len(_WAITS) - 1)]
            row.tries += 1
        return row


def _is_refused_for_good(error: Exception) -> bool:
    return isinstance(error, smtplib.SMTPRecipientsRefused) and all(
        code >= 500 for code, _ in error.recipients.values()
    )


def _deliver(row: OutgoingMail) -> None:
    letter = _LETTER.validate_json(decrypt(row.sealed, organisation_id=NO_ORGANISATION))
    if (url := settings().smtp_url) is None:
        _print(letter)
        return
    message, sender = EmailMessage(), settings().mail_from
    message["From"], message["Subject"] = sender, letter.subject
    message["To"] = _mailbox(letter.to)
    message["Date"] = format_datetime(row.created_at)
    message["Message-ID"] = f"<{row.id}@{parseaddr(sender)[1].rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    # Left as it is where SMTP allows, so that a link can be copied even from the raw message.
    plain = letter.text.isascii() and max(map(len, letter.text.split("\n"))) < _LONGEST_LINE
    message.set_content(letter.text, cte="7bit" if plain else "quoted-printable")
    _post(message, url.get_secret_value())


def _mailbox(address: str) -> Address:
    """One recipient, even if its name holds a comma."""
    name, _, domain = address.rpartition("@")
    # In ASCII it needs no SMTPUTF8. But the codec makes "ss" of "ß", which is another domain.
    encoded = domain.encode("idna")
    same = encoded.decode("idna") == domain
    return Address(username=name, domain=encoded.decode() if same else domain)


def _post(message: EmailMessage, url: str) -> None:
    parts = urlsplit(url)
    host, secure = parts.hostname or "", parts.scheme == "smtps"
    with (
        smtplib.SMTP_SSL(host, parts.port or 465, timeout=_TIMEOUT_SECONDS, context=_tls())
        if secure
        else smtplib.SMTP(host, parts.port or 587, timeout=_TIMEOUT_SECONDS)
    ) as server:
        server.ehlo()
        # With a password it is not optional: a server that does not offer it raises.
        if not secure and (parts.username or server.has_extn("starttls")):
            server.starttls(context=_tls())
        if parts.username:
            server.login(unquote(parts.username), unquote(parts.password or ""))
        server.send_message(message)


def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _print(letter: _Letter) -> None:
    shown = "\n--- Mail to {to}: {subject}\n{text}\n---\n".format(**asdict(letter))
    if path := settings().mail_file:
        path.touch(mode=0o600)
        with path.open("a", encoding="utf-8") as file:
            file.write(shown)
    else:
        sys.stdout.write(shown)
        sys.stdout.flush()
