"""The base of every command: a failure is one clear message and a non-zero exit."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, ProgrammingError
from psycopg.errors import UndefinedTable

from agentdesk.core.errors import Refusal


class Command(BaseCommand):
    needs_database = True
    requires_system_checks: Any = []

    def execute(self, *args: Any, **options: Any) -> Any:
        if self.needs_database and not settings.DATABASE_URL:
            raise CommandError(f"No `agentdesk up` is running in {settings.HOME}. Start it, or set DATABASE_URL.")
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
        except OperationalError as error:
            cause = str(error).strip().splitlines()[0]
            raise CommandError(f"The database cannot be reached. Is `agentdesk up` running? ({cause})") from error
        except ProgrammingError as error:
            if isinstance(error.__cause__, UndefinedTable):
                raise CommandError("The database has no tables yet. Run `agentdesk migrate`.") from error
            raise
