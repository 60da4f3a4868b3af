import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.test import Client
from redis import Redis

from agentdesk.stack import health, pulse
from tests.support.stack import wait_for


def probes():
    return [thread for thread in threading.enumerate() if thread.name == "probe"]


@pytest.mark.parametrize("part", ["database", "broker"])
def test_a_server_that_hangs_is_named_and_costs_one_thread(db, part, monkeypatch):
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 1)
    with monkeypatch.context() as patch, socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        if part == "database":
            patch.setitem(connections.settings["default"], "PORT", port)
        else:
            patch.setattr(health, "broker", lambda: Redis("127.0.0.1", port, socket_timeout=None, retry=None))
        with ThreadPoolExecutor(10) as threads:
            replies = list(threads.map(lambda _: Client().get("/healthz"), range(30)))
        assert {(reply.status_code, reply.json()[part]) for reply in replies} == {(503, False)}
        assert len(probes()) <= 2
    wait_for(lambda: health.parts()[part] and not probes())


def test_a_pulse_stops_only_after_an_unbroken_silence(monkeypatch):
    monkeypatch.setattr(pulse, "_own", [])
    watched = pulse.Pulse()
    watched.adopt()
    for _ in range(3):
        pulse.beat()
        assert not watched.has_stopped(1)
        assert not watched.has_stopped(pulse.SILENCE_SECONDS)
    assert watched.has_stopped(1)
