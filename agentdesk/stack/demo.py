"""What `--demo` adds to the stack: the sample store's process, and the sample workspace."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from agentdesk import home
from agentdesk.demo import STORE_DATA
from agentdesk.stack import ports
from agentdesk.stack.children import Program
from agentdesk.stack.supervisor import Supervisor


def start_store(supervisor: Supervisor, folder: Path) -> str:
    """Return the store's URL without waiting for it."""
    # The address is part of what a reviewer approves, so another port would make waiting actions stale.
    remembered = folder / STORE_DATA / "address.json"
    port = ports.free_port(int(home.read(remembered).get("port", 0)))
    remembered.parent.mkdir(exist_ok=True)
    home.write_private(remembered, {"port": port})
    url = f"http://{ports.LOOPBACK}:{port}"
    os.environ.update(AGENTDESK_DEMO="1", AGENTDESK_DEMO_STORE_URL=url)
    command = [sys.executable, "-m", "agentdesk.demo.store", "--port", str(port), "--data", str(folder / STORE_DATA)]
    supervisor.start(Program("store", command))
    return url


def install_workspace(store_url: str, report: Callable[[str], None]) -> None:
    from agentdesk.demo.install import install

    install(store_url, report)
