"""A real SMTP server on loopback."""

from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.stack import free_port


class Mailbox:
    def __init__(self):
        self.messages, self.recipients, self.hang_up = [], [], False
        self.port = free_port()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if refusal := {"nobody": "550 No such person", "busy": "451 Try later"}.get(address.partition("@")[0]):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        self.recipients.append(envelope.rcpt_tos)
        if self.hang_up:
            server.transport.abort()
        return "250 OK"


@contextmanager
def mail_server(**options):
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, server_hostname="test", **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
