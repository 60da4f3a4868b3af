"""Finding and reading packs. A pack is a workspace file with an `x-pack` key."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.specs import Spec
from agentdesk.workspace import reading
from connectors.specs.kinds import refusal

_FOLDER = Path(__file__).parent


class Input(Spec):
    label: str
    help: str = ""
    default: str | None = None
    """Left out, the input is required. Empty, its key is dropped from the connector when nothing is given."""
    secret: bool = False


class About(Spec):
    title: str
    description: str
    tried: str
    """What it was tested against."""
    inputs: dict[str, Input] = {}


@dataclass(frozen=True)
class Pack:
    about: About
    workspace: dict[str, Any]

    @property
    def connector(self) -> dict[str, Any]:
        return dict(self.workspace["connectors"][0])

    @property
    def name(self) -> str:
        return str(self.connector["name"])

    @property
    def tools(self) -> list[dict[str, Any]]:
        return list(self.workspace.get("tools") or [])

    @property
    def runs_a_command(self) -> bool:
        return "command" in self.connector


@cache
def shipped() -> dict[str, Pack]:
    return {path.stem: read_pack(path) for path in sorted(_FOLDER.glob("*.yaml"))}


def find_pack(name: str) -> Pack:
    if name not in shipped():
        raise NotFound(f"There is no pack called {name}. There are: {', '.join(shipped())}.")
    return shipped()[name]


def read_pack(path: Path) -> Pack:
    try:
        data = reading.read(reading.decode(path.read_bytes())).data
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    match data:
        case {"x-pack": about, "connectors": [{"name": str()}], "tools": [*tools]} if all(map(_is_named, tools)):
            try:
                return Pack(About.model_validate(about), data)
            except ValidationError as error:
                raise InvalidInput(f"The `x-pack` of {path} is wrong. {refusal(error)}") from None
    raise InvalidInput(f"{path} is not a pack: it needs `x-pack`, exactly one connector, and tools with names.")


def _is_named(tool: Any) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("name"), str)
