from typing import Any

from agentdesk.core import commands
from agentdesk.workspace.schema import schema_text


class Command(commands.Command):
    help = "Print the JSON Schema of a workspace file."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(schema_text())
