import email
import email.policy

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from agentdesk.core import outbox
from agentdesk.core.models import OutboxMessage, User
from agentdesk.notifications import endpoints, tasks
from agentdesk.notifications.models import Endpoint, Kind
from agentdesk.stack.ports import free_port
from tests.connectors.peers import Peer


class Mailbox(list):
    reply = "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.reply.startswith("250"):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.reply


@pytest.fixture
def mailbox(settings, desk):
    received = Mailbox()
    server = Controller(received, hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    settings.EMAIL_USE_TLS = False
    for user in (desk.requester, desk.reviewer):
        User.objects.filter(pk=user.pk).update(email=f"{user.username}@example.com")
    yield received
    server.stop()


@pytest.fixture
def receiver(settings):
    with Peer() as peer:
        settings.OUTBOUND_ALLOW = [peer.address]
        yield peer


@pytest.fixture
def listen(receiver):
    """Adds an endpoint at the receiver, and returns its signing secret."""

    def add(channel, user, *, shared=False, kinds=Kind.values, **more):
        endpoint = Endpoint(channel=channel, owner=None if shared else user)
        url = f"{receiver.url}/hook/private-part"
        return endpoints.save(endpoint, actor=user, name="mine", url=url, kinds=kinds, enabled=True, **more)

    return add


@pytest.fixture
def deliver(db):
    """Two sweeps: one fans the news out, and the next sends it."""

    def run(*, skip_waits=False):
        if skip_waits:
            OutboxMessage.objects.exclude(due_at=None).update(due_at=timezone.now())
        for _ in range(2):
            for channel in outbox.due_channels():
                tasks.deliver(channel)

    return run
