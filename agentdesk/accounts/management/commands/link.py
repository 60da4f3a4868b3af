from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from agentdesk.accounts import authenticators, first_admin, letting_in, passwords
from agentdesk.accounts.naming import person_named
from agentdesk.core import audit, commands


class Command(commands.Command):
    help = "Print a one-time link where a person chooses a password. With no name, it creates the first admin."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", nargs="?")
        parser.add_argument("--remove-authenticator", action="store_true", help="For someone who has lost theirs.")
        parser.add_argument(
            "--vouch", action="store_true", help="Make no link, and confirm that an admin's link reached this person."
        )

    def handle(self, *args: Any, username: str | None, remove_authenticator: bool, vouch: bool, **options: Any) -> None:
        if username is None:
            if not first_admin.is_needed():
                raise CommandError("There is an admin already. Name the person who needs a link.")
            self.stdout.write(first_admin.link())
            return
        if (user := person_named(username)) is None or not user.is_active:
            raise CommandError(f"No active user is named {username}.")
        if vouch:
            letting_in.vouch(user=user, admin=None)
            self.stdout.write(f"Vouched for {user.username}.")
            return
        with transaction.atomic():
            if remove_authenticator:
                authenticators.remove(user=user, actor=None)
            if passwords.with_passwords().filter(pk=user.pk).exists():
                audit.record("user.password_link_made", actor=None, refs=[audit.ref(user)])
                passwords.end_links(user)
                self.stdout.write(passwords.reset_link(user))
            elif not remove_authenticator:
                raise CommandError(f"{username} signs in through single sign-on, and has no password here.")
