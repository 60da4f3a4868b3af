from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agentdesk.stack import standalone


class Command(standalone.Command):
    help = "Restore a backup into an empty home. The stop switch is turned on, and unfinished work waits for a person."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="A backup, or a folder whose newest backup is taken.")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        from agentdesk.stack.backup.restoring import restore

        restore(source=max(path.glob("agentdesk-*.tar"), default=path), report=self.stdout.write)
