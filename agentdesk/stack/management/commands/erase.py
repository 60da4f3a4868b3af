from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.accounts.erasure import erase_person
from agentdesk.chat.models import Embed
from agentdesk.core import commands
from agentdesk.core.models import User


class Command(commands.Command):
    help = "Erase a person's name, conversations and the content of their actions. The audit chain stays verifiable."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="A username, or with --embed a customer's `sub`.")
        parser.add_argument("--embed", metavar="EMBED", help="The embed whose customer it is.")
        parser.add_argument("--yes", action="store_true", help="Confirm it. It cannot be undone.")

    def handle(self, *args: Any, name: str, embed: str | None, yes: bool, **options: Any) -> None:
        user = _named(name) if embed is None else _customer(embed, name)
        if not yes:
            raise CommandError(f"Erasing {name} cannot be undone. Add --yes to go on.")
        erased = erase_person(user=user, actor=None)
        self.stdout.write(
            f"{name} is now erased-{user.pk}. Erased conversations: {erased.conversations}, "
            f"actions: {erased.actions}, audit payloads: {erased.events}."
        )


def _named(username: str) -> User:
    if (user := User.everyone.filter(username=username).first()) is None:
        raise CommandError(f"No user is named {username}.")
    return user


def _customer(name: str, sub: str) -> User:
    if (embed := Embed.objects.filter(name=name).first()) is None:
        raise CommandError(f"No embed is named {name}.")
    if (user := User.everyone.filter(audience=embed.customers_id, sub=sub).first()) is None:
        raise CommandError(f"The embed {name} has no customer whose `sub` is {sub}.")
    return user
