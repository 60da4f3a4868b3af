"""The web server."""

import asyncio
import logging
import signal
import socket
import warnings

import uvicorn
from django.conf import settings
from django.db import connections

from agentdesk.stack import pulse
from agentdesk.stack.observability import tracing


def serve(listener: socket.socket) -> None:
    # Each request runs in a thread of its own, so connections are kept in a pool and not by threads.
    pool = {"min_size": 2, "max_size": settings.WEB_CONNECTIONS, "timeout": 5, "max_idle": 60, "reconnect_timeout": 1}
    database = connections.settings["default"]
    database.update(CONN_MAX_AGE=0, CONN_HEALTH_CHECKS=False, OPTIONS={**database["OPTIONS"], "pool": pool})
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume")  # Said of every static file.
    logging.getLogger("uvicorn.error").addFilter(_is_news)
    config = uvicorn.Config(
        "agentdesk.asgi:application",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        server_header=False,
        timeout_keep_alive=75,  # Longer than a proxy's, which would otherwise reuse a connection as it closes.
        timeout_graceful_shutdown=3,  # Live pages never hang up by themselves.
        callback_notify=_beat,
        timeout_notify=1,
    )
    signal.signal(
        signal.SIGTERM, lambda *_: None
    )  # uvicorn raises it again once it has stopped, and traces are unsent.
    with tracing.exporting():
        uvicorn.Server(config).run([listener])


async def _beat() -> None:
    pulse.beat()


def _is_news(record: logging.LogRecord) -> bool:
    """Cutting the streams of open pages is how every shutdown ends, and not an error."""
    cancelled = record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError)
    return not cancelled and "timeout graceful shutdown exceeded" not in str(record.msg)
