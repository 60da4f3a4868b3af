"""Whatever the kind of connector, "not now" is busy: it says nothing of the record, and nothing was changed."""

import json
import socketserver
import struct
import threading

import pytest

from connectors.credentials import oauth, personal
from connectors.models import Connection
from connectors.outcomes import CallFailed
from tests.connectors.mcp_peer import answering
from tests.connectors.peers import connect, make_tool, run
from tests.connectors.provider import Provider

READ = {"method": "GET", "path": "/me"}
WAITS = pytest.mark.parametrize("headers", [{}, {"Retry-After": "7"}], ids=["no time", "a time"])


def busy(tool, **options):
    with pytest.raises(CallFailed) as caught:
        run(tool, **options)
    assert (caught.value.is_busy, caught.value.may_have_applied) == (True, False), caught.value
    return caught.value


@pytest.mark.parametrize(
    "words",
    [
        "sorry, too many clients already",
        'too many connections for role "ann"',
        "remaining connection slots are reserved for roles with the SUPERUSER attribute",
        "no more connections allowed (max_client_conn)",  # PgBouncer.
    ],
)
def test_a_database_with_no_connection_free(db, words):
    def turn_away(client, *_):
        client.recv(4096)
        fields = f"SFATAL\0VFATAL\0C53300\0M{words}\0\0".encode()
        client.sendall(b"E" + struct.pack("!I", len(fields) + 4) + fields)

    with socketserver.TCPServer(("127.0.0.1", 0), turn_away) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = (
            f"postgresql://ann:a-password@127.0.0.1:{server.server_address[1]}/bank?sslmode=disable&gssencmode=disable"
        )
        busy(make_tool(connect(kind="sql", url=url), {"statement": "SELECT 1"}))


@WAITS
@pytest.mark.parametrize("risk", ["read", "high_stakes"])
@pytest.mark.parametrize("method", ["server/discover", "initialize", "tools/list", "tools/call"])
def test_an_mcp_server_that_limits_its_rate(db, peer, method, risk, headers):
    usual = answering('{"content": []}')
    peer.answer = lambda request: (429, {}, headers) if request.json["method"] == method else usual(request)
    tool = make_tool(connect(kind="mcp", url=peer.url), {"tool": "balance"}, risk=risk)
    if method == "server/discover":  # The client goes on to the older handshake, which works.
        run(tool)
        return
    failure = busy(tool)
    assert not headers or failure.retry_after == 7
    assert [request.json["method"] for request in peer.received].count("tools/call") == (method == "tools/call")


@WAITS
@pytest.mark.parametrize("kind", ["http", "mcp"])
def test_a_token_endpoint_that_limits_its_rate(db, peer, other_peer, kind, headers):
    other_peer.always(429, {}, headers)
    auth = {"client_credentials": {"token_url": other_peer.url, "client_id": "desk", "client_secret": "x"}}
    place, call = ({"base_url": peer.url}, READ) if kind == "http" else ({"url": peer.url}, {"tool": "balance"})
    failure = busy(make_tool(connect(kind=kind, auth=auth, **place), call))
    assert (failure.retry_after, peer.received) == (7 if headers else 1, [])


@pytest.mark.parametrize("body", [{}, {"error": "invalid_grant"}], ids=json.dumps)
def test_a_refresh_that_is_put_off_keeps_the_sign_in(peer, requester, body):
    provider = Provider(peer)
    connector = connect(base_url=peer.url, auth={"oauth": {**provider.client, "authorize_url": peer.url}})
    provider.refresh.add("refresh-token-0")
    personal.connect(connector=connector, user=requester, grant=oauth.Grant("run-out", "refresh-token-0", lasts=-1))
    tool, usual = make_tool(connector, READ), peer.answer
    peer.always(429, body)
    busy(tool, user=requester)
    assert Connection.objects.exists()
    peer.answer = usual
    assert run(tool, user=requester).body["number"] == 1
