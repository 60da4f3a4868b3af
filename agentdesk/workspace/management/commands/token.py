from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from agentdesk.core import commands
from agentdesk.core.models import User
from agentdesk.core.specs import duration
from agentdesk.core.tokens import issue_token
from agentdesk.workspace.consistency import unknown
from approvals.models import Agent


class Command(commands.Command):
    help = "Print a new API token for a user."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--scope", action="append", help="Any of use, decide and admin, with commas. Default: use.")
        parser.add_argument("--agent", help="Bind the token to this agent.")
        parser.add_argument("--name", default="", help="A label, to tell it from the user's other tokens.")
        parser.add_argument("--expires", type=duration, help="How long it lasts, such as 30d. Default: until revoked.")

    def handle(self, *args: Any, username: str, scope: list[str] | None, agent: str | None, **options: Any) -> None:
        if problem := unknown("users", username) or (agent is not None and unknown("agents", agent)):
            raise CommandError(problem)
        if len(options["name"]) > 100:
            raise CommandError("--name takes 100 characters at most.")
        secret = issue_token(
            user=User.objects.get(username=username),
            actor=None,
            scopes=",".join(scope or ["use"]).split(","),
            agent_id=None if agent is None else Agent.objects.get(name=agent).pk,
            name=options["name"],
            expires_at=timezone.now() + options["expires"] if options["expires"] else None,
        )
        self.stdout.write(secret)
