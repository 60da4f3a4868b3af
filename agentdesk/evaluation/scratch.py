"""A whole installation of its own for one evaluation, which shares no data, key or connector with a real one."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agentdesk.core.errors import InvalidInput, Unavailable

_KEPT_SETTINGS = ("AGENTDESK_CACHE", "AGENTDESK_EMBED", "AGENTDESK_RERANKER")
_KEPT_SECTIONS = ("groups", "record_types", "models", "tools", "agents", "rules", "limits")


def disarmed(workspace: Any, target_url: str) -> dict[str, Any]:
    """The workspace with every connector pointed at the stand-in, and nothing else that reaches out but its models."""
    if not isinstance(workspace, Mapping):
        raise InvalidInput("The suite's workspace must be a mapping.")

    def entries(section: str, *dropped: str) -> list[Any]:
        return [
            {key: value for key, value in entry.items() if key not in dropped} if isinstance(entry, Mapping) else entry
            for entry in workspace.get(section) or []
        ]

    connectors = entries("connectors")
    for connector in connectors:
        if not isinstance(connector, Mapping) or str(connector.get("kind", "http")).lower() != "http":
            name = connector.get("name") if isinstance(connector, Mapping) else connector
            raise InvalidInput(f"Only HTTP connectors have a stand-in. Leave {name} out of the suite's workspace.")
    return {
        **{section: entries(section) for section in _KEPT_SECTIONS},
        "users": entries("users", "password"),
        "collections": entries("collections", "sources"),
        "playbooks": entries("playbooks", "schedules", "webhook"),
        "connectors": [{"name": each.get("name"), "kind": "http", "base_url": target_url} for each in connectors],
    }


def evaluate(request: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Run `session` in a scratch installation, and return its trials. Its progress goes to standard error."""
    with tempfile.TemporaryDirectory(prefix="agentdesk-eval-") as name:
        folder = Path(name)
        (folder / "request.json").write_text(json.dumps(request))
        with _ending_cleanly(), _installation(folder) as environment:
            subprocess.run([sys.executable, "-m", "agentdesk.evaluation.session", name], env=environment, check=False)
        if not (folder / "reply.json").exists():
            raise Unavailable("The evaluation stopped before it had a result.")
        reply = json.loads((folder / "reply.json").read_text())
    if "error" in reply:
        raise InvalidInput(reply["error"])
    return list(reply["trials"])


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """A CI job is cancelled by SIGTERM, which by default would leave the scratch installation running."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def _installation(folder: Path) -> Iterator[dict[str, str]]:
    ours = ("AGENTDESK_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "OTEL_")
    environment = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_KEPT_SETTINGS) or not name.startswith(ours)
    }
    environment["AGENTDESK_HOME"] = str(folder / "home")
    command, log = [sys.executable, "-m", "agentdesk", "up", "--port", "0"], folder / "up.log"
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as up:
        try:
            while "agentdesk is ready" not in log.read_text():
                try:
                    up.wait(0.1)
                except subprocess.TimeoutExpired:
                    continue
                raise Unavailable(f"The scratch installation did not start. {log.read_text().strip()[-600:]}")
            yield environment
        finally:
            up.terminate()
            up.wait()  # After an interrupt, Popen itself waits only a moment.
