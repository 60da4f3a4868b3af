"""The `agentdesk` command, which `manage.py` shares."""

import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentdesk.settings")
    from django.core.management import execute_from_command_line

    execute_from_command_line(["agentdesk", *sys.argv[1:]])
