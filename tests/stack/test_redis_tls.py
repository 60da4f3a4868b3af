"""No Redis client says anything, least of all the password, to a server whose certificate it has not checked."""

import os
import subprocess
import sys

import pytest

from tests.support import tls

CLIENTS = """
import asyncio, contextlib, sys
import django, redis
django.setup()
from django.conf import settings
from agentdesk.core import live, work
from agentdesk.stack import backing, health

async def stream():
    async for _ in live._events(1, [live._channel(1)]):
        pass

live.transaction.on_commit = lambda job: job()
clients = {
    "jobs": lambda: work.publish("chat.sweep", work.Queue.UPKEEP, ()),
    "announcements": lambda: live.announce("inbox"),
    "streams": lambda: asyncio.run(stream()),
    "health": lambda: health.broker().ping(),
    "doctor": lambda: backing.redis_problem(settings.REDIS_URL),
}
for name, use in clients.items():
    with contextlib.suppress(redis.RedisError):
        use()
    print(name, flush=True)
    sys.stdin.readline()
"""


@pytest.mark.integration
@pytest.mark.parametrize(
    ("named", "authority", "is_told"),
    [
        ("localhost", None, False),
        ("localhost", "in the URL", True),
        ("localhost", "of the system", True),
        ("other", "in the URL", False),
        ("other", "of the system", False),
    ],
)
def test_every_client_checks_the_chain_and_the_name(tmp_path, named, authority, is_told):
    certificate, told = tls.certificate(tmp_path / "server.pem", named), {}
    query = f"?ssl_ca_certs={certificate}" if authority == "in the URL" else ""
    system = {"SSL_CERT_FILE": str(certificate)} if authority == "of the system" else {}
    with tls.listening(certificate) as (port, heard):
        ours = {
            "REDIS_URL": f"rediss://:a-password@localhost:{port}/0{query}",
            "DJANGO_SETTINGS_MODULE": "agentdesk.settings",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", CLIENTS], env={**os.environ, **ours, **system}, **pipes) as child:
            for name in child.stdout:
                told[name.strip()] = bool(heard)
                heard.clear()
                print(file=child.stdin, flush=True)
    assert told == dict.fromkeys(["jobs", "announcements", "streams", "health", "doctor"], is_told)
