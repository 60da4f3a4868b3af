"""Everything that `agentdesk up` starts, in order.

This process imports the application once and forks the web server and the workers from it. It must stay safe to fork:
no threads and no open connections, so anything that uses the database runs in a child.
"""

import gc
import http.client
import os
import secrets
import socket
import sys
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

import django
from django.conf import settings

from agentdesk import home
from agentdesk.demo import SHOP_SECRET, STORE_DATA
from agentdesk.stack import backing, home_lock, ports
from agentdesk.stack.children import Fork, Program
from agentdesk.stack.supervisor import ChildFailed, Stopped, Supervisor

_CONNECTIONS_PER_WORKER = 120
_APPLICATION_TIER = 1


def report(line: str) -> None:
    with suppress(OSError):  # A closed terminal or pipe is no reason to stop serving.
        print(line, flush=True)


def up(*, demo: bool, port: int, workers: int) -> None:
    folder = home.home_folder()
    with (
        home_lock.exclusive(folder) as lock,
        ports.reserve(ports.LOOPBACK, port) as listener,
        Supervisor(folder, lock=lock) as supervisor,
    ):
        supervisor.stop_on_signals()
        try:
            _start(supervisor, folder, listener, demo=demo, workers=workers)
            supervisor.keep_alive(report)
        except Stopped:
            report("Stopping.")
        except ChildFailed as failure:
            if failure.is_explained:
                raise SystemExit(1) from failure
            raise


def _start(supervisor: Supervisor, folder: Path, listener: socket.socket, *, demo: bool, workers: int) -> None:
    home.require_whole(folder)
    report(f"Starting agentdesk in {folder}")
    url = f"http://{ports.LOOPBACK}:{listener.getsockname()[1]}"
    services = backing.start(
        supervisor, folder, report, {"max_connections": str(200 + workers * _CONNECTIONS_PER_WORKER)}
    )
    services.export()
    addresses = {"url": url, "database_url": services.database_url, "redis_url": services.redis_url}
    if demo:
        addresses["store_url"] = _start_store(supervisor, folder, os.environ.get("AGENTDESK_URL") or url)
    home.write_private(folder / home.SERVICES, addresses)

    _import_application()  # While the servers start.
    from agentdesk.stack import schema
    from agentdesk.stack.processes import web

    services.wait(supervisor)
    supervisor.run(Fork("migrate", partial(schema.migrate, report)))
    _start_workers(supervisor, workers)
    if demo:
        supervisor.wait_until(partial(_is_healthy, addresses["store_url"]), "The sample store")
        supervisor.run(Fork("demo", partial(_install_demo, addresses["store_url"])))
    ports.listen(listener)
    supervisor.start(Fork("web", partial(web.serve, listener), has_pulse=True), tier=_APPLICATION_TIER)
    supervisor.wait_until(partial(_is_healthy, url), "agentdesk")
    if not demo:
        supervisor.run(Fork("first admin", _offer_first_admin))
    report(f"agentdesk is ready at {settings.PUBLIC_URL}  (Ctrl-C stops it)")


def _import_application() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or importing numpy starts threads.
    gc.disable()
    django.setup()
    import_module(settings.ROOT_URLCONF)
    import_module("agentdesk.celery").app.loader.import_default_modules()
    import_module("agentdesk.stack.processes.worker")
    gc.freeze()  # A child's collector would otherwise write to, and so copy, every shared page.
    gc.enable()


def _start_workers(supervisor: Supervisor, count: int) -> None:
    from agentdesk.core.work import Queue
    from agentdesk.stack.processes import beat, slack, worker

    for queue in Queue:
        for number in range(1, 1 + (count if queue in (Queue.PLANNING, Queue.EXECUTION) else 1)):
            child = Fork(f"worker-{queue}-{number}", partial(worker.work, queue), has_pulse=True)
            supervisor.start(child, tier=_APPLICATION_TIER)
    supervisor.start(Fork("beat", beat.tick, has_pulse=True), tier=_APPLICATION_TIER)
    if settings.SLACK_APP_TOKEN:
        supervisor.start(Fork("slack", slack.listen), tier=_APPLICATION_TIER)


def _offer_first_admin() -> None:
    from agentdesk.accounts import first_admin

    if first_admin.is_needed():
        report(f"Create the first admin with this one-time link: {first_admin.link()}")


def _is_healthy(url: str) -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=5)) as server,
    ):
        server.request("GET", "/healthz")
        return server.getresponse().status == 200
    return False


def _start_store(supervisor: Supervisor, folder: Path, public_url: str) -> str:
    """Return the store's URL without waiting for it."""
    # The address is part of what a reviewer approves, so another port would make waiting actions stale.
    remembered = folder / STORE_DATA / "address.json"
    port = ports.free_port(int(home.read(remembered).get("port", 0)))
    remembered.parent.mkdir(exist_ok=True)
    home.write_private(remembered, {"port": port})
    url = f"http://{ports.LOOPBACK}:{port}"
    os.environ.update(
        AGENTDESK_DEMO="1", AGENTDESK_DEMO_STORE_URL=url, AGENTDESK_DEMO_STORE_OPENAPI=f"{url}/openapi.json"
    )
    secret = folder / STORE_DATA / "shop.json"
    home.write_private(secret, {"secret": secrets.token_hex(32)}, replace=False)
    os.environ[SHOP_SECRET] = home.read(secret)["secret"]
    command = [sys.executable, "-m", "agentdesk.demo.store", "--port", str(port), "--data", str(folder / STORE_DATA)]
    supervisor.start(Program("store", [*command, "--agentdesk", public_url.rstrip("/")]))
    return url


def _install_demo(store_url: str) -> None:
    from agentdesk.demo.install import install

    install(store_url, report)
