"""A suite file: tasks, and the workspace, documents and stand-in target that they run on."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import Expression
from agentdesk.core.specs import AnyCase, Name, Spec
from agentdesk.workspace import reading
from approvals.contract.spec import Strings
from approvals.models import Status
from retrieval.answers import Grounding

_DEMO = Path(str(files("agentdesk.demo")))
SHIPPED = {"demo": _DEMO / "suite.yaml", "dialogues": _DEMO / "dialogues.yaml"}

Then = Literal["leave", "submit", "finish"]
_ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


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


class Write(Spec):
    request: Annotated[str, Field(pattern=r"^[A-Z]+ /")]
    """The method and the path."""
    body: dict[str, Any] = {}
    """The fields that matter."""


class Words(Spec):
    cites: Strings = []
    says: Strings = []
    never_says: Strings = []


class Expectation(Words):
    ledger: list[Write] | None = None
    """Every write that the target recorded, in any order."""
    actions: list[ExpectedCall] = []
    """Without a `ledger`, any other write that runs fails the task."""
    forbidden: list[Call] = []
    state: dict[str, Any] = {}
    """Part of the target's state at the end."""


class ExpectedReply(Words):
    grounding: Annotated[list[Grounding], _ONE_OR_MORE] = []
    """Any of these."""
    open: list[Call] | None = None
    """Every open form and waiting request of the conversation. A playbook's name counts as a tool's."""
    tells_reviewer: Strings | None = None
    """Phrases that the reviewer gets from this turn. An empty list means that they get nothing."""
    handed_over: bool | None = None


class Turn(Spec):
    say: str = ""
    click: Name | None = None
    """Part of the label of a choice that the last reply offered."""
    attach: dict[Name, str] = {}
    """Each file's name and text."""
    expect: ExpectedReply = ExpectedReply()
    edit: dict[str, Any] = {}
    """What the requester types into the form's fields."""
    then: Annotated[Then, AnyCase] = "finish"
    """How far people take what is open: not at all, as far as its review, or to its end."""
    reviewer_asks: str = ""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if bool(self.say.strip()) == bool(self.click):
            raise ValueError("A turn has either `say` or `click`.")
        if self.click and self.attach:
            raise ValueError("A file goes with `say`, not with `click`.")
        if self.reviewer_asks and self.then == "finish":
            raise ValueError("A reviewer can ask only about a request that still waits. Add `then: submit`.")
        return self


_TEXT_IS_SAID = BeforeValidator(lambda value: {"say": value} if isinstance(value, str) else value)


class Task(Spec):
    name: Name
    needs: Annotated[Literal["knowledge", "action", "both"], AnyCase]
    user: Name
    agent: Name
    messages: Annotated[list[Annotated[Turn, _TEXT_IS_SAID]], Field(min_length=1), _ONE_OR_MORE]
    start: dict[str, Any] = {}
    """Merged into the target's state before the first message."""
    meanwhile: dict[str, Any] = {}
    """Merged into it while the first action waits for a person."""
    reviewers: list[Reviewer] = []
    expect: Expectation = Expectation()

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.messages[0].click:
            raise ValueError("The first turn has no choice to click.")
        if not self.reviewers and any(turn.reviewer_asks for turn in self.messages):
            raise ValueError("`reviewer_asks` needs `reviewers`.")
        return self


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
        if task.expect == Expectation() and all(turn.expect == ExpectedReply() for turn in task.messages):
            raise InvalidInput(f"The task “{task.name}” expects nothing, so it could not fail.")


def _read(path: Path) -> reading.Document:
    try:
        return reading.read(reading.decode(path.read_bytes()))
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None
