"""A loopback server that speaks the wire formats of OpenAI, Anthropic, Google and Ollama, and replies as a script says.

with ScriptedModel() as model:
    model.script(calls("get_order", order_id="ORD-1"), says("It has shipped."))   # in order, or
    model.respond = lambda heard: says(f"You said {heard.message}")                # from what it was sent
    entry = model.entry("main")                                                    # for a workspace's `models`
"""

import json
import re
import sys
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler

from tests.support import wire_formats
from tests.support.loopback import LoopbackServer


@dataclass(frozen=True)
class Move:
    text: str = ""
    calls: tuple = ()
    """Pairs of a name and arguments. Arguments that are a string are sent as they are."""
    ids: tuple = ("call_a", "call_b", "call_c", "call_d", "call_e", "call_f")
    finish: str = ""
    """`length` or `refusal`."""
    usage: tuple | None = (100, 20)
    cached: tuple = (0, 0)
    """Further input tokens: those read from the cache, and those written to it."""
    thought: str = ""
    signature: str = ""
    deltas: tuple = ()
    """The pieces of a Chat Completions stream, in place of the usual ones."""
    extra: dict = field(default_factory=dict)
    """Further keys of the reply."""
    status: int = 200
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None
    cut_off: bool = False
    """The stream ends cleanly, but before its last events."""
    unstreamed: bool = False
    pause: float = 0
    """Seconds before the reply, and between the pieces of a stream."""

    def but(self, **changes):
        return replace(self, **changes)

    def __add__(self, other):
        return replace(self, text=self.text + other.text, calls=self.calls + other.calls)


def says(text):
    return Move(text=text)


def calls(name, raw=None, /, **arguments):
    return Move(calls=((name, arguments if raw is None else raw),))


def fails(status, message="It went wrong.", *, retry_after=0, **error):
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Move(status=status, error={"message": message, **error}, headers=headers)


@dataclass(frozen=True)
class Heard:
    path: str
    headers: dict
    body: dict
    wire: type

    @property
    def tools(self):
        return self.wire.tools(self.body)

    @property
    def results(self):
        """What each earlier call of this run returned, as text."""
        return self.wire.results(self.body)

    @property
    def prompt(self):
        """The user's last message, with any passages that came with it."""
        return self.wire.user_texts(self.body)[-1]

    @property
    def message(self):
        """The user's last message alone."""
        return re.sub(r"(?s)<data>.*?</data>", "", self.prompt).strip()

    @property
    def everything(self):
        return json.dumps(self.body, ensure_ascii=False)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        is_there = self.server.is_ollama and self.path == "/api/version"
        content = b'{"version": "0.24.0"}' if is_there else b"{}"
        self._start(Move(status=200 if is_there else 404, headers={"Content-Length": len(content)}), "application/json")
        self.wfile.write(content)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = wire_formats.for_path(self.path)
        heard = Heard(self.path, {name.lower(): value for name, value in self.headers.items()}, body, wire)
        self.server.heard.append(heard)
        move = self.server.answer(heard)
        time.sleep(move.pause)
        streams = (body.get("stream") or "stream" in self.path) and not move.unstreamed
        if move.status != 200 or move.raw is not None or not streams:
            content = wire.whole(move) if move.status == 200 else wire.error(move)
            whole = json.dumps(content).encode() if move.raw is None else move.raw
            self._start(move.but(headers={"Content-Length": str(len(whole)), **move.headers}), "application/json")
            self.wfile.write(whole)
            return
        self._start(move.but(headers={"Connection": "close", **move.headers}), "text/event-stream")
        pieces, ending = wire.stream(move)
        for event in pieces + ([] if move.cut_off else ending):
            self.wfile.write(event.encode())
            time.sleep(move.pause)

    def _start(self, move, content_type):
        self.send_response(move.status)
        for name, value in {"Content-Type": content_type, **move.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class _KeptHandler(_Handler):
    protocol_version = "HTTP/1.1"


class ScriptedModel(LoopbackServer):
    is_ollama = False

    def __init__(self, *, keep_alive=False):
        super().__init__(_KeptHandler if keep_alive else _Handler)
        self.heard = []
        self.script()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client that gave up is no fault of the server's.
            super().handle_error(request, client_address)

    def answer(self, heard):
        return self.respond(heard)

    def script(self, *moves):
        left = iter(moves)
        self.respond = lambda heard: next(left, fails(400, "The script has no more moves."))

    def entry(self, name="main", provider="openai-compatible", **keys):
        base_url = f"{self.url}/v1" if provider.startswith("openai") else self.url
        return {"name": name, "provider": provider, "model": "scripted", "base_url": base_url, **keys}
