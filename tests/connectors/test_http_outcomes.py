import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors import bulkhead, calls
from connectors.health import check_connection
from connectors.models import Connector
from connectors.outcomes import CallFailed, Cause
from tests.connectors.peers import connect, make_tool, prepare, run
from tests.support.stack import free_port


def reader(connector):
    return make_tool(connector, {"method": "GET", "path": "/thing"})


def writer(connector, **call):
    return make_tool(connector, {"method": "POST", "path": "/thing", **call}, risk="high_stakes")


def failure_of(tool, **options):
    with pytest.raises(CallFailed) as caught:
        calls.send(tool, prepare(tool), user=None, **options)
    return caught.value


def drip(head):
    def answer(connection):
        connection.sendall(head)
        while True:
            connection.sendall(b"x")
            time.sleep(0.02)

    return answer


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (404, Cause.NOT_FOUND),
        (412, Cause.PRECONDITION),
        (400, Cause.REFUSED),
        (401, Cause.REFUSED),
        (409, Cause.REFUSED),
        (429, Cause.UNAVAILABLE),
        (408, Cause.UNCERTAIN),
        (500, Cause.UNCERTAIN),
        (503, Cause.UNCERTAIN),
        (303, Cause.UNCERTAIN),
        (307, Cause.UNCERTAIN),
    ],
)
def test_each_status_of_a_write_has_its_cause_and_nothing_is_resent(peer, connector, status, cause):
    peer.always(status, {"detail": "private words"}, {"Location": "/other", "Retry-After": "7"})
    failure = failure_of(writer(connector))
    assert (failure.cause, failure.retry_after, failure.reply.status) == (cause, 7, status)
    assert "private" not in str(failure)
    assert len(peer.received) == 1


def test_a_conflict_under_a_key_is_uncertain_only_when_it_can_be_our_own_request(peer, connector):
    tool = writer(connector, idempotency_header="Idempotency-Key")
    peer.always(409, {"detail": "The order is closed."})
    assert failure_of(tool).cause is Cause.REFUSED
    assert failure_of(tool, resend=True).cause is Cause.UNCERTAIN
    peer.always(409, {"detail": "A request with this Idempotency-Key is in progress."})
    assert failure_of(tool).cause is Cause.UNCERTAIN


def test_a_target_that_is_down_was_never_sent_anything(db):
    connector = connect(base_url=f"http://127.0.0.1:{free_port()}")
    assert failure_of(writer(connector)).cause is Cause.UNAVAILABLE
    assert Connector.objects.get().health == "failing"


@pytest.mark.parametrize("answer", [lambda connection: None, drip(b"HTTP/1.1 200 OK\r\nX-Slow: ")])
def test_a_lost_or_endless_reply_leaves_a_write_uncertain(db, peer, answer):
    connector = connect(base_url=peer.url, timeout_seconds=0.4)
    peer.always(answer)
    assert failure_of(writer(connector)).may_have_applied
    assert len(peer.received) == 1
    assert failure_of(reader(connector)).cause is Cause.UNAVAILABLE


@pytest.mark.parametrize(
    ("content", "body"),
    [
        (b'{"a": "x\\u0000y", "b": NaN, "c": "\\ud800"}', {"a": "x\ufffdy", "b": "nan", "c": "\ufffd"}),
        (b"<html>\x00\xff</html>", "<html>\ufffd\ufffd</html>"),
        (b'\xef\xbb\xbf{"a": 1}', {"a": 1}),
        (b"", None),
        (b"[" * 5000, "[" * 5000),
    ],
    ids=["unstorable", "html", "bom", "empty", "deep"],
)
def test_a_2xx_to_a_write_is_a_success_whatever_its_body(peer, connector, content, body):
    peer.always(201, content)
    assert run(writer(connector)).body == body


@pytest.mark.parametrize(
    "answer",
    [
        (200, b"x" * 300_000),
        (200, gzip.compress(b"x" * 5_000_000), {"Content-Encoding": "gzip"}),
        (lambda connection: connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nxxx"),),
        (drip(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"),),
    ],
    ids=["huge", "compressed", "cut off", "dripping"],
)
def test_a_partial_body_is_kept_for_a_write_and_fails_a_read(db, peer, settings, answer):
    settings.OUTBOUND_MAX_REPLY_BYTES = 100_000
    connector = connect(base_url=peer.url, timeout_seconds=0.5)
    peer.always(*answer)
    reply = run(writer(connector))
    assert reply.truncated and reply.body.startswith("xxx") and len(reply.body) <= 20_000
    assert not failure_of(reader(connector)).may_have_applied


def test_a_dead_kept_alive_connection_costs_neither_a_read_nor_a_write(peer, connector):
    def drop_reused(request):
        reused = [seen.client_port for seen in peer.received].count(request.client_port) > 1
        return (lambda connection: None) if reused else (200, {"ok": True}, {"ETag": '"1"'})

    peer.answer = drop_reused
    assert [run(tool).version for tool in (reader(connector), reader(connector), writer(connector))] == ['"1"'] * 3
    assert [request.method for request in peer.received] == ["GET", "GET", "GET", "POST"]


def test_a_read_follows_redirects_only_within_its_origin(peer, other_peer, connector):
    peer.answer = lambda request: (302, b"", {"Location": "/moved"}) if request.path == "/thing" else (200, [1])
    assert run(reader(connector)).body == [1]
    peer.always(302, b"", {"Location": other_peer.url})
    assert failure_of(reader(connector)).cause is Cause.REFUSED
    assert other_peer.received == []


def test_a_slow_connector_has_only_so_many_reads_open(peer, other_peer, connector, settings):
    settings.OUTBOUND_MOST_READS = 2
    release, arrived = threading.Event(), threading.Semaphore(0)
    peer.answer = lambda request: (arrived.release(), release.wait(), (200, {}))[-1]
    slow, healthy = reader(connector), writer(connect(name="other", base_url=other_peer.url))
    connector.health = "healthy"
    with ThreadPoolExecutor(2) as threads:
        running = [threads.submit(run, slow) for _ in range(2)]
        assert arrived.acquire(timeout=10) and arrived.acquire(timeout=10)
        turned_away, answered = failure_of(slow), run(healthy)
        release.set()
    assert (turned_away.cause, len(peer.received), answered.status) == (Cause.UNAVAILABLE, 2, 200)
    assert [call.result().status for call in running] == [200, 200]


def test_a_connector_that_keeps_timing_out_is_rested(db, peer, settings):
    settings.OUTBOUND_SLOW_SECONDS = 0
    tool = reader(connect(base_url=peer.url, timeout_seconds=0.1))
    peer.always(drip(b""))
    failures = [failure_of(tool) for _ in range(bulkhead.TIMEOUTS_BEFORE_A_REST + 1)]
    assert ["was not sent" in str(failure) for failure in failures] == [False, False, False, True]


@pytest.mark.parametrize(
    ("status", "health_path", "health"),
    [(404, "", "healthy"), (401, "", "failing"), (404, "/me", "failing"), (200, "/me", "healthy")],
)
def test_the_connection_test_keeps_its_finding(db, peer, status, health_path, health):
    peer.always(status, {})
    check_connection(connector=connect(base_url=peer.url, health_path=health_path), user=None)
    assert Connector.objects.get().health == health
