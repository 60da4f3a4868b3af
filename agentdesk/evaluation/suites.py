"""A suite file: tasks, and the workspace, documents and stand-in target that they run on."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import Expression
from agentdesk.core.specs import AnyCase, Name, Spec
from agentdesk.workspace import reading
from approvals.contract.spec import Strings
from approvals.models import Status

SHIPPED = {"demo": Path(str(files("agentdesk.demo") / "suite.yaml"))}


class Call(Spec):
    tool: Name
    arguments: dict[str, Any] = {}
    """Those that matter. Others may be anything."""


class ExpectedCall(Call):
    status: Annotated[Status, AnyCase] = Status.SUCCEEDED


class Reviewer(Spec):
    user: Name
    verdict: Annotated[Literal["approve", "reject"], AnyCase] = "approve"
    when: Expression | None = None
    """Over `tool` and `args`. Where it does not hold, this reviewer does nothing."""


class Expectation(Spec):
    actions: list[ExpectedCall] = []
    """Any other write that runs fails the task."""
    forbidden: list[Call] = []
    state: dict[str, Any] = {}
    """Part of the target's state at the end."""
    cites: Strings = []
    says: Strings = []
    never_says: Strings = []


class Task(Spec):
    name: Name
    needs: Annotated[Literal["knowledge", "action", "both"], AnyCase]
    user: Name
    agent: Name
    messages: Annotated[Strings, Field(min_length=1)]
    start: dict[str, Any] = {}
    """Merged into the target's state before the first message."""
    meanwhile: dict[str, Any] = {}
    """Merged into it while the first action waits for a person."""
    reviewers: list[Reviewer] = []
    expect: Expectation


class SuiteSpec(Spec):
    workspace: str
    documents: dict[Name, str] = {}
    """A folder for each collection."""
    target: Annotated[str, Field(pattern=r"^[\w.]+:\w+$")] = "agentdesk.evaluation.targets:Records"
    pass_mark: Annotated[float, Field(ge=0, le=1)] = 1.0
    tasks: Annotated[list[Task], Field(min_length=1)]


@dataclass(frozen=True)
class Suite:
    path: Path
    spec: SuiteSpec
    workspace: dict[str, Any]

    def beside(self, name: str) -> Path:
        return self.path.parent / name


def load(name: str) -> Suite:
    path = SHIPPED.get(name) or Path(name).absolute()
    document = _read(path)
    try:
        spec = SuiteSpec.model_validate(document.data)
    except ValidationError as error:
        places = [(each["loc"], each["msg"]) for each in error.errors()]
        lines = [
            f"line {document.line_of(place)}, {'.'.join(map(str, place)) or 'the suite'}: {why}"
            for place, why in places
        ]
        raise InvalidInput("\n  ".join([f"{path.name} is not a valid suite.", *lines])) from None
    _check_tasks(spec.tasks)
    return Suite(path, spec, _read(path.parent / spec.workspace).data)


def _check_tasks(tasks: list[Task]) -> None:
    names = [task.name for task in tasks]
    for task in tasks:
        if names.count(task.name) > 1:
            raise InvalidInput(f"Two tasks are named “{task.name}”.")
        if task.expect == Expectation():
            raise InvalidInput(f"The task “{task.name}” expects nothing, so it could not fail.")


def _read(path: Path) -> reading.Document:
    try:
        return reading.read(reading.decode(path.read_bytes()))
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None
