from typing import Any

from agentdesk.core import commands
from agentdesk.stack.processes import beat, begin


class Command(commands.Command):
    help = "Run the clock that wakes periodic jobs, in a deployment that `up` does not supervise."

    def handle(self, *args: Any, **options: Any) -> None:
        begin("beat")
        beat.tick()
