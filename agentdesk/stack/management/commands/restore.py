from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agentdesk.stack import standalone


class Command(standalone.Command):
    help = "Restore a backup into an empty home. The stop switch is turned on, and unfinished work waits for a person."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="A backup, or a folder whose newest backup is taken.")
        parser.add_argument(
            "--keep-tokens", action="store_true", help="Do not suspend API tokens: none was revoked since the backup."
        )

    def handle(self, *args: Any, path: Path, keep_tokens: bool, **options: Any) -> None:
        from agentdesk.stack.backup.restoring import restore

        source = max(path.glob("agentdesk-*.tar"), default=path)
        restore(source=source, keep_tokens=keep_tokens, report=self.stdout.write)
