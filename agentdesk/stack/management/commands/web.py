from typing import Any

from django.core.management.base import CommandParser

from agentdesk.core import commands
from agentdesk.stack import ports
from agentdesk.stack.processes import begin, web


class Command(commands.Command):
    help = "Run one web server, in a deployment that `up` does not supervise."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=ports.LOOPBACK)
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        begin("web")
        web.serve(ports.reserve(host, port))
