"""What the tests' own HTTP servers share."""

import socket
import threading
from contextlib import suppress
from http.server import ThreadingHTTPServer
from urllib.parse import urlsplit

_ports = {}


class LoopbackServer(ThreadingHTTPServer):
    """It serves from the moment that it is made. On leaving its `with`, it stops at once and hangs up on everyone."""

    request_queue_size = 256

    def __init__(self, handler, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self._clients, self._is_stopping = set(), False
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def _accept(self):
        while not self._is_stopping:
            self.handle_request()

    def process_request(self, request, client_address):
        self._clients.add(request)
        super().process_request(request, client_address)

    def close_request(self, request):
        self._clients.discard(request)
        super().close_request(request)

    def verify_request(self, request, client_address):
        return not self._is_stopping

    def __exit__(self, *_):
        if self._is_stopping:
            return
        self._is_stopping = True
        with suppress(OSError), socket.create_connection(self.server_address):  # Wakes the thread.
            self._accepting.join()
        self.server_close()
        for client in list(self._clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)


def at_the_same_address(name, kind):
    """A new server on the port of the last of that name, if it is free, so that replayed rows still lead to it."""
    try:
        server = kind(port=_ports.get(name, 0))
    except OSError:
        server = kind(port=0)
    _ports[name] = urlsplit(server.url).port
    return server
