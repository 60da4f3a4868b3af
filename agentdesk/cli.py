"""The `agentdesk` command, which `manage.py` shares."""

import gc
import io
import os
import sys
from importlib import import_module, metadata

from agentdesk.stack.failures import explain

# These start the services that the settings then point at, so they run before Django is set up.
_BEFORE_DJANGO = ("up", "backup", "restore", "test")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentdesk.settings")
    os.environ.setdefault("SPT_NOENV", "1")  # Naming a process must not overwrite its environment.
    collect_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack a letter that a name has.
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # The reader left, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(explain(error))


def collect_less_often() -> None:
    """All of a process's threads wait for the collector, and by default one import or job sets it off many times."""
    gc.set_threshold(20_000, 10, 10)


def _run(arguments: list[str]) -> None:
    if arguments in (["--version"], ["version"]):
        print(f"agentdesk {metadata.version('agentdesk')}")
        return
    if arguments and arguments[0] in _BEFORE_DJANGO:
        command = import_module(f"agentdesk.stack.management.commands.{arguments[0]}").Command()
        command.run_from_argv(["agentdesk", *arguments])
        return

    import django
    from django.core.management import execute_from_command_line

    django.setup()  # Left to the command, bad settings would be reported as something else.
    gc.freeze()  # What was imported stays, so no later collection need walk it.
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(_overview())
    else:
        execute_from_command_line(["agentdesk", *arguments])


def _overview() -> str:
    from django.core.management import get_commands, load_command_class

    ours = {
        name: load_command_class(app, name).help.split(". ")[0].rstrip(".")
        for name, app in sorted(get_commands().items(), key=lambda entry: (entry[0] != "up", entry[0]))
        if app.partition(".")[0] in ("agentdesk", "approvals", "retrieval", "connectors")
    }
    width = max(map(len, ours))
    return "\n".join(
        [
            "Usage: agentdesk COMMAND [options]\n\nTo try it: agentdesk up --demo\n\nCommands:",
            *(f"  {name:{width}}  {summary}" for name, summary in ours.items()),
            "\n`agentdesk COMMAND --help` describes one. Django's own work too: `agentdesk help --commands` lists all.",
        ]
    )
