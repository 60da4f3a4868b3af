"""The steps that a plan is made of. A playbook stores them, a planner returns them, and one runner executes them.

Expressions and templates see `inputs`, `steps` (each finished step's result, by id), `user`, `subject`, `now` and,
in a step that repeats, `item`. The docstrings are published in the workspace file's JSON Schema.
"""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, TypeAdapter, model_validator

from agentdesk.core import expressions
from agentdesk.core.expressions import Expression, Scope, Template
from agentdesk.core.specs import Name, Names, Spec

StepId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}$")]

_TEMPLATE: TypeAdapter[str] = TypeAdapter(Template)


class BaseStep(Spec):
    templates: ClassVar[tuple[str, ...]] = ()
    shapes: ClassVar[tuple[str, ...]] = ()

    id: StepId
    """Later steps read this step's result as `steps.ID`."""
    title: str = ""
    """What the visible plan calls it."""
    after: Names = []
    """Steps that must end first, beside those that its expressions use."""
    when: Expression | None = None
    """The step is skipped unless this holds."""
    for_each: Expression | None = None
    """A list. The step repeats for each `item` of it, and its result is the list of results."""
    optional: bool = False
    """If it fails, is denied or is rejected, its result is null and the plan goes on."""
    verbatim: bool = False
    """Its texts and arguments are plain values, not templates and expressions."""

    @model_validator(mode="after")
    def _parses(self) -> Self:
        for name in () if self.verbatim else self.templates:
            _TEMPLATE.validate_python(getattr(self, name))
        for source in self.sources():
            expressions.compiled(source)
        return self

    def sources(self) -> list[str]:
        """Every expression in the step."""
        found = [source for source in (self.when, self.for_each) if source]
        if not self.verbatim:
            found += [source for name in self.templates for source in expressions.placeholders(getattr(self, name))]
            found += [source for name in self.shapes for source in expressions.sources(getattr(self, name))]
        return found

    def needs(self) -> set[str]:
        """The ids of the steps that it waits for."""
        return {*self.after, *(name for source in self.sources() for name in expressions.fields(source, "steps"))}

    def filled(self, scope: Scope) -> Self:
        """The step with its templates and expressions worked out. Raises ExpressionError."""
        if self.verbatim:
            return self
        texts = {name: scope.render(getattr(self, name)) for name in self.templates}
        values = {name: scope.build(getattr(self, name)) for name in self.shapes}
        return self.model_copy(update={**texts, **values, "verbatim": True})


class Search(BaseStep):
    """Search the documents that the user may read."""

    templates = ("query",)
    do: Literal["search"] = "search"
    query: str
    collections: Names = []
    """Default: all of the agent's."""
    limit: Annotated[int, Field(ge=1, le=20)] = 6


class Read(BaseStep):
    """Read a whole document, or a file attached to the chat. The result is its text."""

    templates = ("document",)
    do: Literal["read"] = "read"
    document: str
    """Its name. An attachment of that name comes first."""


class Call(BaseStep):
    """Propose a call of a tool to the gate. The result is the target's reply."""

    shapes = ("arguments",)
    do: Literal["call"] = "call"
    tool: Name
    arguments: dict[str, Any] = {}


class Form(BaseStep):
    """Offer a filled-in form for a tool. Nothing is proposed until the user submits it."""

    shapes = ("arguments",)
    do: Literal["form"] = "form"
    tool: Name
    arguments: dict[str, Any] = {}


class Start(BaseStep):
    """Start a playbook."""

    shapes = ("inputs",)
    do: Literal["playbook"] = "playbook"
    playbook: Name
    inputs: dict[str, Any] = {}
    offer: bool = False
    """Show the inputs as a form, and start only when the user submits it."""


class Compute(BaseStep):
    """Work out a value."""

    do: Literal["compute"] = "compute"
    value: Any
    """An expression, or a list or object of them."""

    def sources(self) -> list[str]:
        return super().sources() + expressions.sources(self.value)


class Require(BaseStep):
    """Fail, with this message, unless a condition holds."""

    templates = ("message",)
    do: Literal["require"] = "require"
    that: Expression
    message: str = ""

    def sources(self) -> list[str]:
        return [*super().sources(), self.that]


class Compose(BaseStep):
    """Write a text. The result is that text."""

    templates = ("template", "instructions", "filename")
    shapes = ("using",)
    do: Literal["compose"] = "compose"
    template: str = ""
    """The text, in Markdown. With `instructions` too, it is used when the agent has no working model."""
    instructions: str = ""
    """What a model should write."""
    using: dict[str, Any] = {}
    """What the model may draw on."""
    filename: str = ""
    """Makes the text a report that can be downloaded."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not (self.template or self.instructions):
            raise ValueError("Give a `template`, or `instructions` for a model.")
        return self


class Extract(BaseStep):
    """Extract from a text, or classify it. The result is an object that fits the schema."""

    templates = ("text",)
    do: Literal["extract"] = "extract"
    text: str
    into: dict[str, Any]
    """A JSON Schema of an object. A property with an `enum` classifies."""
    instructions: str = ""


class Ask(BaseStep):
    """Ask the user, and wait. The result is the text of their reply."""

    templates = ("question",)
    do: Literal["ask"] = "ask"
    question: str
    choices: list[str] = []


class HandOver(BaseStep):
    """Put the conversation in the staff queue."""

    templates = ("reason",)
    do: Literal["hand_over"] = "hand_over"
    reason: str = ""


class Answer(BaseStep):
    """Reply to the user."""

    templates = ("text",)
    do: Literal["answer"] = "answer"
    text: str
    """Markdown."""
    citations: list[int] = []
    """Passage ids. `[1]` in the text means the first."""


class Manage(BaseStep):
    """Act on a form or an action of this conversation. It can never confirm one."""

    do: Literal["manage"] = "manage"
    act: Literal["withdraw", "undo", "tell_reviewer", "keep"]
    """`keep` changes nothing: it says that the request is meant as well as a new one like it."""
    request: str
    """The `key` of one of the situation's requests."""
    text: str = ""
    """For the reviewer."""


class Preview(BaseStep):
    """Ask the gate what a write would come to, without proposing it."""

    shapes = ("arguments",)
    do: Literal["preview"] = "preview"
    tool: Name
    arguments: dict[str, Any] = {}


_InPlaybooks = Search | Read | Call | Form | Start | Compute | Require | Compose | Extract | Ask | HandOver | Answer
PlaybookStep = Annotated[_InPlaybooks, Field(discriminator="do")]
Step = Annotated[_InPlaybooks | Manage | Preview, Field(discriminator="do")]

STEP: TypeAdapter[Step] = TypeAdapter(Step)
"""Reads back what `step.model_dump(mode="json")` stored."""
