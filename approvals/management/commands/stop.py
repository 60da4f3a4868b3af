from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.core import commands
from approvals import stops
from approvals.models import Stop, StopScope


class Command(commands.Command):
    help = "Turn a stop switch on or off, or list those that are on. New calls are denied, and approved ones wait."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("scope", nargs="?", choices=StopScope.values)
        parser.add_argument("name", nargs="?", default="", help="The agent, connector or tool.")
        parser.add_argument("--reason", default="", help="Shown to people whose call is stopped.")
        parser.add_argument("--off", action="store_true", help="Lift the stop.")

    def handle(self, *args: Any, scope: str | None, name: str, reason: str, off: bool, **options: Any) -> None:
        if off and not (scope and stops.turn_off(scope=scope, name=name, actor=None)):
            raise CommandError("That stop switch is not on. `agentdesk stop` lists those that are.")
        if scope and not off:
            stops.turn_on(scope=scope, name=name, reason=reason, actor=None)
        lines = [f"Stopped: {stop}. {stop.reason}".strip() for stop in Stop.objects.order_by("pk")]
        self.stdout.write("\n".join(lines) or "Nothing is stopped.")
