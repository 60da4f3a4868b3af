from typing import Any

from django.conf import settings
from django.core.management import CommandError

from agentdesk.core import commands
from agentdesk.stack.processes import begin, slack


class Command(commands.Command):
    help = "Listen to Slack over Socket Mode, in a deployment that `up` does not supervise."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.SLACK_APP_TOKEN:
            raise CommandError("Set AGENTDESK_SLACK_APP_TOKEN. Over signed HTTP, Slack needs no process of its own.")
        begin("slack")
        slack.listen()
