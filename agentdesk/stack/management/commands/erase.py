from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.core import commands
from agentdesk.core.models import User
from agentdesk.stack.privacy.erasure import erase_person


class Command(commands.Command):
    help = "Erase a person's name, conversations and the content of their actions. The audit chain stays verifiable."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--yes", action="store_true", help="Confirm it. It cannot be undone.")

    def handle(self, *args: Any, username: str, yes: bool, **options: Any) -> None:
        if (user := User.objects.filter(username=username).first()) is None:
            raise CommandError(f"No user is named {username}.")
        if not yes:
            raise CommandError(f"Erasing {username} cannot be undone. Add --yes to go on.")
        erased = erase_person(user=user, actor=None)
        self.stdout.write(
            f"{username} is now erased-{user.pk}. Erased conversations: {erased.conversations}, "
            f"actions: {erased.actions}, audit payloads: {erased.events}."
        )
