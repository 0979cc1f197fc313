"""A real SMTP server on loopback, and the mail that it has taken."""

import re
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.harness.service import eventually
from tillproof.cli.local import free_port


class Mailbox:
    def __init__(self):
        self.url = None
        self.unread = []

    async def handle_DATA(self, server, session, envelope):  # noqa: N802 (aiosmtpd's name)
        self.unread.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def waiting_for(self, address):
        return [message for message in self.unread if message["To"] == address]

    def take(self, address):
        """Wait for the next message to `address`."""
        message = eventually(lambda: self.waiting_for(address), seconds=30)[0]
        self.unread.remove(message)
        return message

    def link_for(self, address):
        return re.search(r"https?://\S+", self.take(address).get_content())[0]


@contextmanager
def smtp_server(**options):
    mailbox, port = Mailbox(), free_port()
    controller = Controller(mailbox, hostname="127.0.0.1", port=port, ready_timeout=60, **options)
    controller.start()
    mailbox.url = f"smtp://127.0.0.1:{port}"
    try:
        yield mailbox
    finally:
        controller.stop()
