"""A loopback HTTP server that records what it gets, and answers as each test says."""

import json
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from agentdesk.core.expressions import Scope
from connectors import calls
from connectors.models import Tool
from connectors.specs import check_call, parse_connector, store_connector
from connectors.specs.saving import check_addresses
from tests.support.loopback import LoopbackServer


@dataclass
class Received:
    method: str
    target: str
    headers: Message
    body: bytes
    client_port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query)

    @property
    def form(self):
        return parse_qs(self.body.decode())

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Received(self.command, self.path, self.headers, body, self.client_address[1])
        self.server.received.append(request)
        answer = self.server.answer(request)
        if callable(answer):  # It writes to the socket by itself.
            self.close_connection = True
            return answer(self.connection)
        status, content, headers = (*answer, {})[:3]
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *arguments):
        pass


class Peer(LoopbackServer):
    def __init__(self, port=0):
        super().__init__(Handler, port)
        self.received = []
        self.answer = lambda request: (200, {"ok": True})

    def always(self, *answer):
        self.answer = lambda request: answer[0] if callable(answer[0]) else answer

    def handle_error(self, request, client_address):
        pass  # Tests hang up on purpose.


def connect(*, from_web=False, **spec):
    parsed = parse_connector({"name": "target", **spec})
    if from_web:
        check_addresses(parsed)
    return store_connector(spec=parsed, actor=None, from_web=from_web)


def make_tool(connector, call, *, risk="read", name=None, **fields):
    listed = {"properties": {name: {} for name in ("id", "name", "amount", "note")}}
    call = check_call(connector.kind, call, fields.get("parameters", listed), risk=risk)
    name = name or f"tool_{Tool.objects.count()}"
    return Tool.objects.create(name=name, connector=connector, call=call, risk=risk, **fields)


def prepare(tool, arguments=None, *, versions=None, key="key-1", **variables):
    scope = Scope({"action": {"key": key}, **variables})
    return calls.prepare(tool, arguments=arguments or {}, scope=scope, key=key, versions=versions or {})


def run(tool, arguments=None, *, user=None, **options):
    return calls.send(tool, prepare(tool, arguments, **options), user=user)
