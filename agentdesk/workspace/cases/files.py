"""Reading a file of cases, and setting up the workspace that it names without any of its secrets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentdesk.workspace import reading
from agentdesk.workspace.applying import FREE_KEYS, apply_document
from agentdesk.workspace.cases.spec import Cases
from agentdesk.workspace.problems import InvalidWorkspace, refuse
from agentdesk.workspace.validation import validate
from connectors.specs.saving import STORED

_WITH_SECRETS = ("connectors", "models", "collections", "embeds")
_NO_SECRET = {"env": "AGENTDESK_NO_SECRET"}


@dataclass(frozen=True)
class File:
    path: Path
    document: reading.Document

    def place(self, *steps: str | int) -> str:
        return f"{os.path.normpath(self.path)}:{self.document.line_of(steps)}"


@dataclass(frozen=True)
class CaseFile(File):
    spec: Cases
    workspace: list[File]


def load(path: Path) -> CaseFile:
    """Raises InvalidWorkspace, with the line of each mistake."""
    file = _read(path)
    data = file.document.data
    with _placed_in(file):
        if isinstance(data, dict):
            data = {key: value for key, value in data.items() if not key.startswith(FREE_KEYS)}
        spec = validate(Cases, data)
        parts = [path.parent / name for name in spec.workspace]
        for part in parts:
            if not part.is_file():
                raise refuse(f"There is no file {part}. The path is relative to this file.", "workspace")
    return CaseFile(path, file.document, spec, [_read(part) for part in parts])


def set_up(file: CaseFile) -> None:
    """Apply its workspace, and then its own people."""
    people = File(file.path, replace(file.document, data={"users": file.spec.users}))
    for part in (*file.workspace, people):
        document = replace(part.document, data=_without_secrets(part.document.data))
        try:
            apply_document(document, actor=None, check=False, from_web=False)
        except InvalidWorkspace as error:
            raise InvalidWorkspace(error.problems, source=str(part.path)) from None


def _read(path: Path) -> File:
    with path.open("rb") as stream, _placed_in(File(path, reading.Document())):
        return File(path, reading.read(reading.decode(stream.read(reading.LARGEST + 1))))


@contextmanager
def _placed_in(file: File) -> Iterator[None]:
    try:
        yield
    except InvalidWorkspace as error:
        placed = [replace(each, line=each.line or file.document.line_of(each.path)) for each in error.problems]
        raise InvalidWorkspace(placed, source=str(file.path)) from None


def _without_secrets(data: Any) -> Any:
    """Nobody signs in and nothing is called, so a password or a secret that an export left out is not missed."""
    if not isinstance(data, dict):
        return data
    data = {key: _unstored(value) if key in _WITH_SECRETS else value for key, value in data.items()}
    if isinstance(data.get("users"), list):
        data["users"] = [{**user, "password": None} if isinstance(user, dict) else user for user in data["users"]]
    return data


def _unstored(value: Any) -> Any:
    if isinstance(value, dict):
        return _NO_SECRET if value == STORED else {key: _unstored(item) for key, item in value.items()}
    return [_unstored(item) for item in value] if isinstance(value, list) else value
