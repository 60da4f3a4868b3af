"""The process that runs a suite inside the scratch installation. `scratch.evaluate` starts it."""

import json
import os
import signal
import sys
from pathlib import Path

import django

from agentdesk.core.errors import Refusal


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The command that started this reports an interruption.
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentdesk.settings"
    django.setup()
    from agentdesk.evaluation.running import run_suite

    try:
        reply: dict[str, object] = {"trials": run_suite(folder, **json.loads((folder / "request.json").read_text()))}
    except Refusal as refusal:
        reply = {"error": str(refusal)}
    (folder / "reply.json").write_text(json.dumps(reply))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
