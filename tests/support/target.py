"""A target system on loopback that keeps a ledger of every write it applied, and misbehaves on request."""

import copy
import json
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

from tests.support.loopback import LoopbackServer


@dataclass
class Fault:
    """What to do with one request. By default it is handled as usual."""

    handle: bool = True
    drop: bool = False
    status: int | None = None
    body: bytes | None = None
    headers: dict = field(default_factory=dict)
    before: Callable[[], object] | None = None
    after: Callable[[], object] | None = None


def lost_reply(**more):
    return Fault(drop=True, **more)


def lost_request(**more):
    return Fault(handle=False, drop=True, **more)


def refusal(status, **more):
    return Fault(handle=False, status=status, body=b"{}", **more)


def lie(status=200, body=b'{"ok": true}', **more):
    """It answers with a success status, and does nothing."""
    return Fault(handle=False, status=status, body=body, **more)


class Target:
    """With `honours`, it obeys Idempotency-Key and If-Match. Without, it applies whatever arrives."""

    def __init__(self, *, honours=True, port=0):
        self.honours = honours
        self.orders = {}
        self.ledger = []
        self.requests = []
        self.write_faults = deque()
        self.read_faults = deque()
        self.lock = threading.RLock()
        self.lagging = {}
        self._versions = {}
        self._replies = {}
        self._server = _Server(_Handler, port)
        self._server.target = self
        self.url = self._server.url

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.__exit__()

    @property
    def writes(self):
        return [request for request in self.requests if request["method"] != "GET"]

    def add_order(self, order_id, **fields):
        defaults = {"status": "delivered", "total_cents": 100_000, "refunded_cents": 0, "customer": "c1", "note": ""}
        self.orders[order_id] = {"id": order_id, **defaults, "refunds": [], **fields}
        self._versions[order_id] = 1

    def change(self, order_id, **fields):
        """Someone else changes the order."""
        with self.lock:
            self.orders[order_id].update(fields)
            self._versions[order_id] += 1

    def lag(self, order_id="ORD-1"):
        """Reads show the order as it is now, whatever happens to it, until it is taken out of `lagging`."""
        with self.lock:
            self.lagging[order_id] = self.handle({"method": "GET", "path": f"/orders/{order_id}"})

    def fault_for(self, request):
        faults = self.read_faults if request["method"] == "GET" else self.write_faults
        return faults.popleft() if faults else Fault()

    def handle(self, request):
        with self.lock:
            _, order_id, operation = [*map(unquote, request["path"].strip("/").split("/")), None, None][:3]
            if order_id is None:
                return 200, copy.deepcopy(list(self.orders.values())), {}
            if request["method"] == "GET" and order_id in self.lagging:
                return self.lagging[order_id]
            if order_id not in self.orders:
                return 404, {"error": "no such order"}, {}
            etag = f'"{self._versions[order_id]}"'
            if request["method"] == "GET":
                return 200, copy.deepcopy(self.orders[order_id]), {"ETag": etag}
            key = request["headers"].get("idempotency-key")
            if self.honours and key and key in self._replies:
                return self._replies[key]
            if self.honours and request["headers"].get("if-match", etag) != etag:
                return 412, {"error": "changed"}, {}
            if request["method"] == "DELETE":
                self.ledger.append({"order": order_id, "body": None, "key": key, "before": self.orders.pop(order_id)})
                return 200, {}, {}
            self._replies[key] = 201, self._apply(self.orders[order_id], operation, request["body"], key), {}
            return self._replies[key]

    def _apply(self, order, operation, body, key):
        entry = {"order": order["id"], "body": body, "key": key, "before": copy.deepcopy(order), "at": time.time()}
        self.ledger.append(entry)
        self._versions[order["id"]] += 1
        if operation == "refunds":
            order["refunded_cents"] += body["amount_cents"]
            order["refunds"].append({"reference": body.get("reference"), "amount_cents": body["amount_cents"]})
        else:
            order.update(body)
        return {"number": len(self.ledger), **body}


class _Server(LoopbackServer):
    def handle_error(self, request, client_address):
        """A killed client resets its connection, which is no fault of the target's."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        target = self.server.target
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = {
            "method": self.command,
            "path": urlsplit(self.path).path,
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "body": json.loads(raw) if raw else None,
        }
        target.requests.append(request)
        fault = target.fault_for(request)
        if fault.before:
            fault.before()
        status, body, headers = target.handle(request) if fault.handle else (500, {}, {})
        if fault.after:
            fault.after()
        if fault.drop:
            self.close_connection = True
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        content = json.dumps(body).encode() if fault.body is None else fault.body
        self.send_response(fault.status or status)
        for name, value in {"Content-Type": "application/json", **headers, **fault.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
