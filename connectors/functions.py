"""Typed Python functions as tools. A package registers each under the entry point group `agentdesk.tools`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from connectors.outcomes import CallFailed, Cause

GROUP = "agentdesk.tools"


@dataclass(frozen=True)
class Context:
    """A function receives this by having a parameter of this type."""

    username: str
    key: str
    """The same on every attempt of one action."""
    seconds_left: float
    secrets: Mapping[str, str] = field(repr=False)


@dataclass(frozen=True)
class Function:
    run: Callable[..., Any]
    arguments: type[BaseModel]
    context_name: str | None

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.run) or "").partition("\n\n")[0]


def registered() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


@cache
def load(name: str) -> Function:
    if name not in registered():
        raise CallFailed(f"No installed package registers a function called {name}.", cause=Cause.REFUSED)
    try:
        run = entry_points(group=GROUP)[name].load()
        hints = get_type_hints(run, include_extras=True)
        fields: dict[str, Any] = {
            key: (hints[key], ... if parameter.default is parameter.empty else parameter.default)
            for key, parameter in inspect.signature(run).parameters.items()
            if hints.get(key) is not Context
        }
        arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
    except KeyError as error:
        raise CallFailed(f"The parameter {error} of {name} needs a type annotation.", cause=Cause.REFUSED) from None
    except Exception as error:
        raise CallFailed(f"{name} could not be loaded: {type(error).__name__}: {error}", cause=Cause.REFUSED) from None
    return Function(run, arguments, next((key for key, hint in hints.items() if hint is Context), None))
