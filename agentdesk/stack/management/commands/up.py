from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.stack import standalone


class Command(standalone.Command):
    help = "Start everything in the foreground: PostgreSQL, Redis, workers and the web server. Ctrl-C stops it all."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo", action="store_true", help="Add a sample store, documents and accounts.")
        parser.add_argument("--port", type=int, default=8000, help="The port on 127.0.0.1 (default 8000; 0 picks one).")
        parser.add_argument("--workers", type=int, default=1, help="Processes for planning, and as many for execution.")

    def handle(self, *args: Any, demo: bool, port: int, workers: int, **options: Any) -> None:
        from agentdesk.stack.up import up

        if not 1 <= workers <= 32:
            raise CommandError("--workers must be between 1 and 32.")
        up(demo=demo, port=port, workers=workers)
