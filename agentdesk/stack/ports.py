"""TCP ports."""

import errno
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agentdesk.core.errors import Unavailable

LOOPBACK = "127.0.0.1"
# Below the range that the kernel gives to outgoing connections, one of which could take a port during a restart.
_QUIET_PORTS = range(20000, 32000)


def reserve(host: str, port: int) -> socket.socket:
    """Bind without listening yet, so that callers are refused, not kept waiting, until there is a server."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with _explained(listener, port):
        listener.bind((host, port))
    return listener


def listen(listener: socket.socket) -> None:
    with _explained(listener, listener.getsockname()[1]):
        listener.listen(2048)


def free_port(preferred: int | None = None) -> int:
    for port in [*([preferred] if preferred else []), *random.sample(_QUIET_PORTS, 200)]:
        with suppress(Unavailable), reserve(LOOPBACK, port):
            return port
    raise Unavailable(f"No port is free on {LOOPBACK}.")


@contextmanager
def _explained(listener: socket.socket, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, OverflowError) as error:
        listener.close()
        busy = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        problem = "is already in use" if busy else f"cannot be used ({error})"
        raise Unavailable(f"Port {port} {problem}. Choose another with --port.") from error
