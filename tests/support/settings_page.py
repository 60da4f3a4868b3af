"""Writes docs/reference/settings.md from the comment above each setting: `python -m tests.support.settings_page`."""

import ast
import re
from itertools import takewhile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PAGE = CHECKOUT / "docs/reference/settings.md"
INTRODUCTION = """# Settings

Every setting is an environment variable, and every process should be given the same ones. A list is divided by
commas, and a flag is `true` or `false`. A bad value stops the command with a message that names it.

This page is written by `python -m tests.support.settings_page` from the comments in `agentdesk/settings/`.

## Folders and downloads

| Variable | Default | Meaning |
|---|---|---|
| `AGENTDESK_HOME` | `~/.local/share/agentdesk`; for root, `/var/lib/agentdesk` | Holds the generated keys and the embedded database. |
| `AGENTDESK_CACHE` | `~/.cache/agentdesk`; for root, `/var/cache/agentdesk` | Holds the downloaded PostgreSQL and Redis, for all homes. |
| `AGENTDESK_CONDA_CHANNEL` | `conda-forge` | The name or URL of the channel that they come from. |
"""  # noqa: E501


def _default(call):
    if len(call.args) < 2:
        return "`false`" if call.func.attr == "flag" else ""
    try:
        value = eval(ast.unparse(call.args[1]), {})
    except NameError:  # It depends on another setting, and the comment says how.
        return ""
    return f"`{str(value).lower() if isinstance(value, bool) else value}`" if value != "" else ""


def settings_in(path):
    """Each variable that a settings file reads, with its default and its comment."""
    source = path.read_text()
    lines = [line.strip() for line in source.splitlines()]
    calls = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and re.fullmatch(r"environment\.\w+", ast.unparse(node.func))
    ]
    found = {}
    for call in sorted(calls, key=lambda call: call.lineno):
        above = takewhile(lambda line: line.startswith("# "), reversed(lines[: call.lineno - 1]))
        found.setdefault(call.args[0].value, (_default(call), " ".join(line[2:] for line in reversed(list(above)))))
    return found


def files():
    return sorted((CHECKOUT / "agentdesk/settings").glob("*.py"), key=lambda path: (path.stem != "services", path))


def render():
    sections = [INTRODUCTION]
    for path in files():
        if rows := [f"| `{name}` | {default} | {meaning} |" for name, (default, meaning) in settings_in(path).items()]:
            title = ast.get_docstring(ast.parse(path.read_text())).splitlines()[0].rstrip(".")
            sections.append(
                "\n".join([f"## {title}\n", "| Variable | Default | Meaning |", "|---|---|---|", *rows, ""])
            )
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(render())
