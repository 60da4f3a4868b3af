from typing import Any

from django.core.management.base import CommandParser

from agentdesk.core import commands
from agentdesk.workspace.applying import apply_file


class Command(commands.Command):
    help = "Create or update what a workspace file names, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="A YAML file, or - for standard input.")
        parser.add_argument("--check", action="store_true", help="Only print the difference.")
        parser.add_argument(
            "--prune",
            action="store_true",
            help="Also remove the rules, limits, playbooks, tools and agents that the file does not name.",
        )

    def handle(self, *args: Any, file: str, check: bool, prune: bool, **options: Any) -> None:
        report = apply_file(file, check=check, prune=prune)
        self.stdout.write(str(report))
        for warning in report.warnings:
            self.stderr.write(f"Warning: {warning}", self.style.WARNING)
