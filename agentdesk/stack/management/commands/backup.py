from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agentdesk.stack import standalone


class Command(standalone.Command):
    help = "Save the database, the keys and the home's files to one file. It is safe while agentdesk runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="A new file, or a folder to put one in.")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        from agentdesk.stack.backup.saving import save

        written = save(target=path, report=self.stdout.write)
        self.stdout.write(f"Saved {written}. It holds the keys and all the data, so keep it as safe as the server.")
