"""The base of commands that start the services which the settings then point at, and so run before Django is set up."""

from typing import Any

from django.core.management.base import BaseCommand


class Command(BaseCommand):
    requires_system_checks: Any = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
        "--skip-checks",
    }

    def run_from_argv(self, argv: list[str]) -> None:
        # Django's own ends by closing database connections, which would load the settings after a failed start.
        self._called_from_command_line = True
        self.handle(**vars(self.create_parser(argv[0], argv[1]).parse_args(argv[2:])))
