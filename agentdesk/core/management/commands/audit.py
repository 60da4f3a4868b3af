import re
from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.core import commands
from agentdesk.core.audit import sealing, verification


class Command(commands.Command):
    help = "Check the audit record (verify), or print the head of its chain to keep elsewhere (head)."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("operation", choices=["verify", "head"])
        parser.add_argument("--head", default="", help="A head printed earlier, which the chain must still hold.")

    def handle(self, *args: Any, operation: str, head: str, **options: Any) -> None:
        if operation == "head":
            sealing.seal()
            if (last := sealing.head()) is None:
                raise CommandError("The audit record is empty.")
            self.stdout.write(str(last))
            return
        if head and not re.fullmatch(r"[0-9]{1,18}:[0-9a-f]{64}", head):
            raise CommandError("--head takes a line that `agentdesk audit head` printed.")
        found = verification.verify(known_head=head)
        if found.problems:
            raise CommandError("\n".join(["The audit record is not intact.", *found.problems]))
        self.stdout.write(f"The audit record is intact: {found.sealed} events sealed, {found.unsealed} not yet sealed.")
