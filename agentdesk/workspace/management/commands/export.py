from typing import Any

from agentdesk.core import commands
from agentdesk.workspace.exporting import export_text


class Command(commands.Command):
    help = "Print the workspace, without secrets."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(export_text())
