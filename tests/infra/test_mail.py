import ssl
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from sqlalchemy import StaticPool, create_engine, func, select, text, update
from sqlalchemy.orm import Session

from tests.harness.accounts import configured
from tests.harness.mail import smtp_server
from tests.harness.service import owner_connection
from tillproof.infra import mail
from tillproof.infra.mail import OutgoingMail

TO = "someone@example.com"
# aiosmtpd sets its own deprecated attribute on each login.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


class Outbox:
    """A temporary table in place of the real one, which the service's scheduler would empty."""

    def __init__(self, engine):
        self.engine = engine
        with self.session() as session:
            session.execute(
                text("CREATE TEMP TABLE outgoing_mail (LIKE outgoing_mail INCLUDING ALL)")
            )

    @contextmanager
    def session(self):
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    def add(self, to=TO, subject="Hello", text="A link"):
        with self.session() as session:
            mail.send(session, to=to, subject=subject, text=text)

    def deliver(self, url, **settings):
        """Returns how many letters are left."""
        with configured(smtp_url=url, **settings):
            mail.deliver_due()
        with self.session() as session:
            return session.scalar(select(func.count(OutgoingMail.id)))

    def skip_the_wait(self):
        with self.session() as session:
            session.execute(update(OutgoingMail).values(due_at=func.now()))


@pytest.fixture
def outbox(service, monkeypatch):
    with owner_connection(service) as connection:
        connection.autocommit = False
        outbox = Outbox(
            create_engine("postgresql+psycopg://", creator=lambda: connection, poolclass=StaticPool)
        )
        monkeypatch.setattr(mail, "shared_session", outbox.session)
        yield outbox


@pytest.fixture(scope="module")
def server():
    with smtp_server() as mailbox:
        yield mailbox


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate for loopback that this process trusts."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=made-up"), timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(names, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "loopback.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(path)
    return context


def check_login(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"a@b", b"p/ss"), handled=False)


def with_login(url, password="p%2Fss"):
    return url.replace("://", f"://a%40b:{password}@")


def test_a_letter_arrives_whole_with_its_link_unbroken(outbox, server):
    link = f"https://tillproof.example/reset-password?token={'t' * 80}"
    outbox.add(text=f"Open\n.\n{link}")
    outbox.add(subject="Grüße", text="Привет " * 300)
    assert outbox.deliver(server.url, mail_from="Tillproof <till@example.com>") == 0
    first, second = server.take(TO), server.take(TO)
    assert first.get_payload().splitlines() == ["Open", ".", link]
    assert first["From"] == "Tillproof <till@example.com>"
    assert first["Message-ID"].endswith("@example.com>")
    assert (second["Subject"], second.get_content().strip()) == ("Grüße", ("Привет " * 300).strip())


@pytest.mark.parametrize(
    "subject",
    [
        "Hi\r\nBcc: other@example.com\r\n\r\nbody",
        "Hi\u2028Bcc: other@example.com\x85\x00\x1b[2J\ud800",
        "Hi =?utf-8?q?=0D=0ABcc:_other@example.com?=",
        "Hi " + "é" * 2000,
    ],
    ids=["lines", "controls", "encoded", "long"],
)
def test_a_hostile_subject_stays_one_header(outbox, server, subject):
    outbox.add(subject=subject)
    assert outbox.deliver(server.url) == 0
    letter = server.take(TO)
    assert letter["Subject"].startswith("Hi ")
    assert letter["Subject"].isprintable()
    assert (letter["Bcc"], letter.get_content().strip()) == (None, "A link")


def test_a_letter_waits_sealed_for_a_server_that_is_down(outbox, server, down_url):
    outbox.add()
    assert outbox.deliver(down_url.replace("http", "smtp")) == 1
    with outbox.session() as session:
        assert b"A link" not in session.scalar(select(OutgoingMail.sealed))
    assert outbox.deliver(server.url) == 1
    outbox.skip_the_wait()
    assert outbox.deliver(server.url) == 0
    assert server.take(TO)["Subject"] == "Hello"
    assert server.unread == []


def test_a_letter_is_given_up_after_ten_tries(outbox, down_url, caplog):
    outbox.add()
    left = []
    for _ in range(10):
        left.append(outbox.deliver(down_url.replace("http", "smtp")))
        outbox.skip_the_wait()
    assert left == [1] * 9 + [0]
    assert "for good" in caplog.messages[-1]


def test_a_refused_address_is_dropped_and_a_deferred_one_holds_up_no_other(outbox, monkeypatch):
    async def handle_rcpt(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return {"gone@example.com": "550 No", "busy@example.com": "451 Later"}.get(
            address, "250 OK"
        )

    monkeypatch.setattr("tests.harness.mail.Mailbox.handle_RCPT", handle_rcpt, raising=False)
    for address in ("gone@example.com", "busy@example.com", TO):
        outbox.add(to=address)
    with smtp_server() as server:
        assert outbox.deliver(server.url) == 1
    assert [it["To"] for it in server.unread] == [TO]


def test_it_logs_in_after_starttls_and_only_to_a_server_it_trusts(outbox, tls, monkeypatch, caplog):
    options = {"tls_context": tls, "require_starttls": True, "auth_required": True}
    outbox.add()
    with smtp_server(authenticator=check_login, **options) as server:
        for wrong in ("wrong-secret", "wr%C3%B6ng-secret"):
            assert outbox.deliver(with_login(server.url, wrong)) == 1
            outbox.skip_the_wait()
        assert outbox.deliver(with_login(server.url)) == 0
        monkeypatch.delenv("SSL_CERT_FILE")
        outbox.add()
        assert outbox.deliver(with_login(server.url)) == 1
    assert len(server.unread) == 1
    ours = [it.message for it in caplog.records if it.name == mail.__name__]
    assert "CERTIFICATE_VERIFY_FAILED" in ours[-1]
    assert "ng-secret" not in str(ours)


def test_smtps_speaks_tls_from_the_start(outbox, tls):
    outbox.add()
    with smtp_server(ssl_context=tls) as server:
        assert outbox.deliver(server.url.replace("smtp", "smtps")) == 0
    assert len(server.unread) == 1


def test_a_password_is_never_sent_in_the_clear(outbox):
    logins = []
    outbox.add()
    with smtp_server(auth_require_tls=False, authenticator=lambda *it: logins.append(it)) as server:
        assert outbox.deliver(with_login(server.url)) == 1
    assert (logins, server.unread) == ([], [])


def test_without_a_server_mail_is_printed_and_cannot_drive_the_console(outbox, tmp_path, capsys):
    outbox.add(text="A link\x1b[2J")
    assert outbox.deliver(None, mail_file=None) == 0
    assert f"Mail to {TO}: Hello\nA link [2J\n" in capsys.readouterr().out
    outbox.add()
    assert outbox.deliver(None, mail_file=str(file := tmp_path / "mail.txt")) == 0
    assert "A link" in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
