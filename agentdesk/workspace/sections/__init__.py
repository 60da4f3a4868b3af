"""One module for each top-level key of a workspace file. Each defines `section`, and is found by being here."""

import pkgutil
from functools import cache
from importlib import import_module

from agentdesk.workspace.section import AnySection


@cache
def all_sections() -> dict[str, AnySection]:
    found = [import_module(f"{__name__}.{module.name}").section for module in pkgutil.iter_modules(__path__)]
    return {section.key: section for section in sorted(found, key=lambda section: section.order)}
