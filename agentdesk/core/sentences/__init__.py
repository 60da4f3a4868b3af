"""The chat's fixed sentences, which each agent may reword or translate.

The YAML files beside this one give each key its English text. `{name}` in a text stands for a value.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, StringConstraints

from agentdesk.core.expressions import suggest

_PLACE = re.compile(r"\{(\w+)\}")
_reworded: ContextVar[Mapping[str, str] | None] = ContextVar("sentences", default=None)


@cache
def english() -> Mapping[str, str]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    return {key: text for file in files for key, text in yaml.safe_load(file.read_bytes()).items()}


@contextmanager
def of(options: Mapping[str, Any] | None) -> Iterator[None]:
    """Speak as the agent that has these options."""
    before = _reworded.set((options or {}).get("sentences"))
    try:
        yield
    finally:
        _reworded.reset(before)


def say(key: str, **values: object) -> str:
    text = (_reworded.get() or {}).get(key) or english()[key]
    return _PLACE.sub(lambda place: str(values[place[1]]), text)


def _checked(reworded: dict[str, str]) -> dict[str, str]:
    for key, text in reworded.items():
        if key not in english():
            raise ValueError(f"there is no sentence `{key}`. {suggest(key, english())}".strip())
        known = _PLACE.findall(english()[key])
        if unknown := [name for name in _PLACE.findall(text) if name not in known]:
            offered = " and ".join(f"{{{name}}}" for name in known) or "no value"
            raise ValueError(f"`{key}` has no {{{unknown[0]}}}. It can hold {offered}")
    return reworded


Rewordings = Annotated[
    dict[str, Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]],
    AfterValidator(_checked),
]
