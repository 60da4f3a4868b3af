from typing import Any

from django.core.management.base import CommandParser

from agentdesk.core import commands
from agentdesk.stack import keys


class Command(commands.Command):
    help = "Rotate the key that encrypts stored secrets: `new`, restart everything, then `rotate`."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("operation", choices=["new", "rotate"])

    def handle(self, *args: Any, operation: str, **options: Any) -> None:
        in_home = keys.are_kept_in_home()
        if operation == "new":
            key = keys.add_key()
            first = (
                "Added a key to the home folder." if in_home else f"Put this first in AGENTDESK_ENCRYPTION_KEYS: {key}"
            )
            self.stdout.write(f"{first}\nRestart every process, then run `agentdesk keys rotate`.")
        else:
            last = "The old keys are gone." if in_home else "Now remove the old keys from AGENTDESK_ENCRYPTION_KEYS."
            self.stdout.write(f"Secrets encrypted again: {keys.rotate()}. {last}")
