"""An embedded Redis. It saves nothing, since its messages only wake workers."""

import secrets
from pathlib import Path

from agentdesk.stack.children import Program
from agentdesk.stack.embedded.programs import ENVIRONMENT, service_account
from agentdesk.stack.ports import LOOPBACK, free_port
from agentdesk.stack.supervisor import Supervisor


def start(supervisor: Supervisor, programs: Path, home: Path) -> str:
    """Start the server, and return its URL without waiting for it."""
    port, password = free_port(), secrets.token_hex(24)
    server = Program(
        "redis",
        [programs / "redis-server", "-"],  # Configured through its input, where `ps` does not show the password.
        input=f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\nloglevel warning\n',
        account=service_account(),
        folder=Path("/"),
        environment=ENVIRONMENT,
        log=home / "logs/redis.log",
    )
    supervisor.start(server)
    return f"redis://:{password}@{LOOPBACK}:{port}/0"
