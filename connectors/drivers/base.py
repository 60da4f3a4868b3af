"""What every driver is given, and what it must do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from agentdesk.core.expressions import Scope
from agentdesk.core.models import User
from connectors.models import Connector, Tool
from connectors.outbound.deadlines import Deadline
from connectors.outcomes import Reply
from connectors.specs.calls import ShapedCall
from connectors.specs.saving import load_spec
from connectors.specs.values import reveal

Settings = TypeVar("Settings")

_PLAIN_ARGUMENT = re.compile(r"\s*args\.(\w+)\s*")


@dataclass(frozen=True)
class Inputs:
    """What a request is made from."""

    arguments: Mapping[str, Any]
    scope: Scope
    key: str
    versions: Mapping[str, str]

    def build(self, shape: Any, *, null_as_empty: bool = False) -> Any:
        """Evaluate a shape. An entry that is just `args.name` is left out when that argument was not given."""
        return None if self._is_absent(shape) else self.scope.build(self._pruned(shape, null_as_empty))

    def passed_on(self, call: ShapedCall) -> dict[str, Any]:
        return dict(self.arguments if call.arguments is None else self.build(call.arguments))

    def _is_absent(self, shape: Any) -> bool:
        found = _PLAIN_ARGUMENT.fullmatch(shape) if isinstance(shape, str) else None
        return found is not None and found[1] not in self.arguments

    def _pruned(self, shape: Any, null_as_empty: bool) -> Any:
        if isinstance(shape, Mapping):
            return {
                name: self._pruned(item, null_as_empty) for name, item in shape.items() if not self._is_absent(item)
            }
        if isinstance(shape, list):
            return [self._pruned(item, null_as_empty) for item in shape if not self._is_absent(item)]
        found = _PLAIN_ARGUMENT.fullmatch(shape) if null_as_empty and isinstance(shape, str) else None
        return "''" if found and self.arguments[found[1]] is None else shape


@dataclass(frozen=True)
class Target(Generic[Settings]):
    """A connector, for the length of one call on someone's behalf."""

    connector: Connector
    spec: Settings
    user: User | None
    deadline: Deadline
    resend: bool = False
    secrets: set[str] = field(default_factory=set, repr=False)
    """Those used so far. They are struck out of whatever comes back."""

    @property
    def name(self) -> str:
        return self.connector.name

    @property
    def trusted(self) -> bool:
        return not self.connector.from_web

    def secret(self, value: Any) -> str:
        text = reveal(value)
        self.secrets.add(text)
        return text


def target_of(connector: Connector, user: User | None, *, resend: bool = False) -> Target[Any]:
    return Target(connector, load_spec(connector), user, Deadline(connector.timeout_seconds), resend)


class Driver(Protocol):
    def prepare(self, call: Any, inputs: Inputs) -> dict[str, Any]:
        """The exact request as plain JSON, without credentials and without the network. Raises InvalidInput."""

    def send(self, target: Target[Any], tool: Tool, call: Any, request: dict[str, Any]) -> Reply:
        """Make the call before the deadline, a write at most once. Raises CallFailed."""

    def probe(self, target: Target[Any]) -> str:
        """Test the connection without changing anything, and say what was found. Raises CallFailed."""

    def identify(self, spec: Any) -> tuple[Any, Any]:
        """Where calls go, and the secrets that they carry apart from `auth`."""
