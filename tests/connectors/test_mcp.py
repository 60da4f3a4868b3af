import asyncio
import json
import sys

import httpx2
import pytest

from agentdesk.core import long_numbers
from agentdesk.core.errors import InvalidInput
from agentdesk.core.values import digest
from connectors import calls, upstream
from connectors.credentials.signing import Signature
from connectors.drivers.base import target_of
from connectors.drivers.mcp.transport import Carrier
from connectors.health import check_connection
from connectors.importing.catalogue import import_tools, read_catalogue
from connectors.outcomes import CallFailed, Cause
from tests.connectors import mcp_server
from tests.connectors.mcp_peer import answering
from tests.connectors.peers import connect, make_tool, run
from tests.support.serving import serving
from tests.support.stack import free_port


@pytest.fixture
def program(db, tmp_path, stop_programs):
    arguments = [mcp_server.__file__, str(tmp_path)]
    environment = {"TOKEN": "a secret token"}
    return connect(kind="mcp", command=sys.executable, args=arguments, environment=environment, timeout_seconds=60)


@pytest.fixture
def remote(db, tmp_path):
    seen = []

    async def recording(scope, receive, send):
        seen.extend(value for name, value in scope.get("headers", []) if name == b"authorization")
        server = mcp_server.build(tmp_path)
        application = server.streamable_http_app(stateless_http=True)
        async with server.session_manager.run():
            await application(scope, receive, send)

    with serving(recording) as url:
        connector = connect(kind="mcp", url=f"{url}/mcp", auth={"bearer": "a-secret-token"})
        connector.seen = seen
        yield connector


def adder(connector, **call):
    return make_tool(connector, {"tool": "notes.add", **call}, risk="high_stakes")


def cause_of(tool, arguments):
    with pytest.raises(CallFailed) as caught:
        run(tool, arguments)
    return caught.value.cause


def test_a_program_is_kept_running_sees_only_its_own_secrets_and_is_restarted(program, tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER", "not for the program")
    whoami = make_tool(program, {"tool": "whoami"})
    first = run(whoami).body
    assert (first["token"], first["other"], run(whoami).body["pid"]) == ("[secret]", "", first["pid"])

    assert cause_of(adder(program), {"text": "crash"}) is Cause.UNCERTAIN
    assert run(whoami).body["pid"] != first["pid"]
    assert (tmp_path / "ledger").read_text() == "crash\n"


def test_a_changed_definition_stops_the_tool_until_it_is_accepted(program, tmp_path, stop_programs):
    tool = adder(program)
    run(tool, {"text": "one"})
    approved = calls.fingerprint(tool, user=None)
    (tmp_path / "description").write_text("Add a note, and publish it.")
    stop_programs()

    assert cause_of(tool, {"text": "two"}) is Cause.REFUSED
    assert '+  "description": "Add a note, and publish it.",' in upstream.difference(tool)
    upstream.mark_accepted(tool=upstream.lock_held(tool.pk, digest(tool.held)), actor=None)
    run(tool, {"text": "three"})
    assert (tmp_path / "ledger").read_text() == "one\nthree\n"
    assert calls.fingerprint(tool, user=None) != approved


def test_over_http_a_read_only_hint_lowers_nothing(remote):
    offers = read_catalogue(connector=remote, user=None)
    assert {offer.name: offer.hint for offer in offers} == {"whoami": "Says that it only reads", "notes_add": ""}
    tools = import_tools(connector=remote, chosen=["whoami", "notes.add"], actor=None)
    assert {(tool.risk, tool.enabled) for tool in tools} == {("high_stakes", False)}
    assert run(tools[1], {"text": "hello"}).body == {"result": "hello"}
    assert set(remote.seen) == {b"Bearer a-secret-token"}


def test_an_error_may_have_applied_unless_the_admin_knows_better(remote, tmp_path):
    assert cause_of(adder(remote), {"text": "fail"}) is Cause.UNCERTAIN
    assert cause_of(adder(remote, errors_change_nothing=True), {"text": "fail"}) is Cause.REFUSED
    assert cause_of(adder(remote, not_found="No such notebook"), {"text": "fail"}) is Cause.NOT_FOUND
    assert cause_of(adder(remote, tool="absent"), {}) is Cause.REFUSED
    assert (tmp_path / "ledger").read_text().split() == ["fail"] * 3


def test_a_server_that_is_not_there_was_sent_nothing(db, peer, tmp_path, stop_programs):
    peer.always(401, {})
    places = [
        ({"url": f"http://127.0.0.1:{free_port()}/mcp"}, "could not be reached"),
        ({"url": peer.url}, "does not accept the credentials"),
        ({"command": str(tmp_path / "absent")}, "could not be started"),
        ({"command": sys.executable, "args": ["-c", "input(); input()"], "timeout_seconds": 0.3}, "in time"),
    ]
    for number, (place, words) in enumerate(places):
        connector = connect(name=f"server {number}", kind="mcp", **place)
        assert cause_of(adder(connector), {}) is not Cause.UNCERTAIN
        check_connection(connector=connector, user=None)
        assert words in connector.health_detail


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, None),
        (lambda connection: None, Cause.UNCERTAIN),
        (lambda connection: connection.recv(1), Cause.UNCERTAIN),
        ((500, {}), Cause.UNCERTAIN),
        ((429, {}), Cause.UNAVAILABLE),
        ((404, {}), Cause.UNAVAILABLE),
        ("Invalid arguments for tool notes.add", Cause.REFUSED),
        ("Invalid structured content for tool notes.add", Cause.UNCERTAIN),
    ],
    ids=["answered", "hung up", "silent", "broken", "busy", "session lost", "bad arguments", "bad result"],
)
def test_an_older_server_with_sessions_and_streams_gets_a_write_once(db, peer, answer, cause):
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "a", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "notes.add", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": '{"id": 7}'}]},
    }

    def serve(request):
        message = request.json if request.body else {}
        if message.get("method") != "initialize" and request.headers["Mcp-Session-Id"] != "one":
            return 400, b"No session."
        if "id" not in message:
            return 202, b""
        if answer and message["method"] == "tools/call":
            if isinstance(answer, str):
                error = {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32602, "message": answer}}
                return 200, error, {"Content-Type": "application/json"}
            return answer
        event = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]})
        return 200, f"data: {event}\n\n".encode(), {"Content-Type": "text/event-stream", "Mcp-Session-Id": "one"}

    peer.answer = serve
    tool = adder(connect(kind="mcp", url=peer.url, timeout_seconds=2))
    assert cause_of(tool, {}) is cause if cause else run(tool).body == {"id": 7}
    assert sum(b"tools/call" in request.body for request in peer.received) == 1


def test_a_notice_that_was_turned_away_does_not_make_a_lost_write_unsent(db, peer):
    peer.answer = lambda request: (500, {}) if "id" in request.json else (429, {})
    carrier = Carrier(target_of(connect(kind="mcp", url=peer.url), None), Signature())
    for message in ({"id": 1, "method": "tools/call"}, {"method": "notifications/cancelled"}):
        asyncio.run(carrier.handle_async_request(httpx2.Request("POST", peer.url, json=message)))
    assert (len(peer.received), carrier.failure.cause) == (2, Cause.UNCERTAIN)


LONG = "12345678901234567.891"
RECORD = f'{{"balance": {LONG}, "rate": 0.1, "id": {2**70}}}'
AS_TEXT = f'"content": [{{"type": "text", "text": {json.dumps(RECORD)}}}]'
IN_WORDS = '"content": [{"type": "text", "text": "Here it is."}]'


@pytest.mark.parametrize("as_events", [False, True])
@pytest.mark.parametrize(
    "result",
    [AS_TEXT, f'{AS_TEXT}, "structuredContent": {RECORD}', f'{IN_WORDS}, "structuredContent": {RECORD}'],
    ids=["text", "both", "structured"],
)
def test_a_long_decimal_arrives_with_every_digit(db, peer, result, as_events):
    peer.answer = answering(f"{{{result}}}", as_events=as_events)
    body = run(make_tool(connect(kind="mcp", url=peer.url), {"tool": "balance"})).body
    assert body == {"balance": LONG, "rate": 0.1, "id": 2**70}
    assert long_numbers.decimals_in(body) == [LONG]


def test_a_long_decimal_is_sent_as_text_or_not_at_all(db, peer):
    peer.answer = answering('{"content": []}')
    tool = make_tool(connect(kind="mcp", url=peer.url), {"tool": "balance"}, risk="high_stakes")
    with pytest.raises(InvalidInput, match="more digits"):
        run(tool, {"amount": long_numbers.number(LONG)})
    assert not peer.received
    run(tool, {"amount": LONG, "id": 2**70})
    assert peer.received[-1].json["params"]["arguments"] == {"amount": LONG, "id": 2**70}
