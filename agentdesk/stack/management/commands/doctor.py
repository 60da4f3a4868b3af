from typing import Any

from django.core.management.base import CommandError

from agentdesk.core import commands
from agentdesk.stack import doctor


class Command(commands.Command):
    help = "Say what is wrong with this installation, and how to mend it."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        faults = 0
        for area, findings in doctor.examine():
            if not findings:
                self.stdout.write(f"ok       {area}")
            for finding in findings:
                faults += finding.is_fault
                verdict = "FAULT" if finding.is_fault else "warning"
                self.stdout.write(f"{verdict:8} {area}: {finding.problem}\n{'':8} {finding.remedy}")
        if faults:
            raise CommandError(f"{faults} fault{'s' if faults > 1 else ''} to mend.")
