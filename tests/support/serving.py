"""An ASGI app on a free loopback port, in a thread of this process."""

import socket
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def serving(app):
    """Yield the app's URL. The socket listens at once, so nobody has to wait for the server to start."""
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None, timeout_keep_alive=75))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(10)
