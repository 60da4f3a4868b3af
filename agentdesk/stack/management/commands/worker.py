from typing import Any

from django.core.management.base import CommandParser

from agentdesk.core import commands
from agentdesk.core.work import Queue
from agentdesk.stack.processes import begin, worker


class Command(commands.Command):
    help = "Run one worker for a queue, in a deployment that `up` does not supervise."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=[queue.value for queue in Queue])

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        begin(f"worker-{queue}")
        worker.work(Queue(queue))
