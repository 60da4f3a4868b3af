"""What the runner tells a planner, and what it gets back. A planner keeps nothing between calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.utils import timezone

from agentdesk.core.models import User
from agentdesk.planning.steps import Step
from approvals.models import Agent
from approvals.text.basis import Basis
from connectors.models import Tool
from retrieval.answers import Grounding
from retrieval.search.results import Hit, Results

OFFERED, WITHDRAWN = "offered", "withdrawn"


class Outcome(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"
    DENIED = "denied"
    REJECTED = "rejected"
    STALE = "stale"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    WAITING = "waiting"
    """Only for a step of an earlier turn."""


@dataclass(frozen=True, kw_only=True)
class Done:
    """A step that has ended."""

    step: Step
    """As it ran: `step.filled(scope)`, with the arguments that were sent if a person edited them."""
    outcome: Outcome = Outcome.DONE
    result: Any = None
    detail: str = ""
    """Sentences that the user may see: the error, the gate's reasons, the reviewer's comment, what was edited."""
    cause: str = ""
    """Why it was refused, with the names of arguments, patterns and rules. It is for a model, and never shown."""
    found: Results | None = None
    """What a search returned, or the policy that a preview found."""
    round: int = 0
    """The steps of one plan have the same."""
    reasoning: Any = None
    """On the first step of a plan, that plan's `reasoning`."""
    ended_at: datetime | None = None
    has_action: bool = False
    """It left an action, whose own row tells the user the outcome."""
    is_doubted: bool = False
    """The evidence does not bear that outcome out."""


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A call or a form of an earlier turn: what "it" may mean."""

    tool: str
    arguments: Mapping[str, Any]
    result: Any = None
    outcome: str = ""
    """The action's status today, or "offered" for a form that was not submitted."""


@dataclass(frozen=True, kw_only=True)
class OwnRequest:
    """A form or a write of an earlier turn, as it stands now."""

    key: str
    name: str
    """Of its tool or playbook."""
    is_playbook: bool = False
    arguments: Mapping[str, Any]
    """With what the user has changed in the form."""
    typed: frozenset[str] = frozenset()
    """The arguments that the user is known to have given."""
    age: int = 0
    """How many turns have come after its own."""
    status: str
    """An action's status, or for a form OFFERED or WITHDRAWN."""
    summary: str
    standing: str
    """What has become of it, and what it waits for, in words for the user."""
    question: str = ""
    """What a reviewer has asked, while it is unanswered."""
    may_withdraw: bool = False
    undo_obstacle: str = ""
    """Why it cannot be undone, or "" if it can."""
    basis: Basis = field(default_factory=Basis)
    """What its words rest on."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    message: str
    answer: str = ""
    references: Sequence[Reference] = ()
    remembered: Mapping[str, Any] = field(default_factory=dict)
    """The `remember` of that run's last plan."""
    steps: Sequence[Done] = ()
    """For an agent with a model: what it did, with the results that the user may still read."""
    sent_at: datetime = field(default_factory=timezone.now, compare=False)


@dataclass(frozen=True, kw_only=True)
class Attachment:
    name: str
    text: str
    is_new: bool = False
    """It came with this message."""


@dataclass(frozen=True, kw_only=True)
class OfferedPlaybook:
    name: str
    title: str = ""
    description: str = ""
    examples: Sequence[str] = ()
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """A JSON Schema of an object."""
    pickers: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For each input that is passed on to an argument with `options`, that tool and argument."""


@dataclass(frozen=True, kw_only=True)
class Situation:
    user: User
    agent: Agent
    message: str
    sent_at: datetime = field(default_factory=timezone.now, compare=False)
    run_id: UUID | None = None
    conversation_id: UUID | None = None
    subject: Mapping[str, Any] | None = None
    """The record that the conversation is fixed to."""
    chosen: str = ""
    """The `name` of the Choice that the user clicked, which sent its `message` again."""
    attachments: Sequence[Attachment] = ()
    """Those of this message come last."""
    turns: Sequence[Turn] = ()
    """Oldest first, without those that `memory` covers."""
    memory: str = ""
    requests: Sequence[OwnRequest] = ()
    """Those of `turns`, oldest first."""
    playbooks: Sequence[OfferedPlaybook] = ()
    steps: Sequence[Done] = ()
    """This run's steps so far, in order."""
    remembered: Mapping[str, Any] = field(default_factory=dict)
    """The `remember` of this run's plans so far."""
    rejected: Sequence[Reference] = ()
    """What a person has just rejected, which is never proposed again."""
    currencies: Callable[[Tool | str, Mapping[str, Any]], set[str] | None] = lambda target, arguments: None
    """Those that the live records give a tool's call, or a playbook of this name. None if they cannot be read."""
    policies: Callable[[Sequence[Tool]], Mapping[str, Sequence[Hit]]] = lambda tools: {}
    """By tool name, the passages that govern it and that the user may read. The run then rests on them."""
    stream: Callable[[str], None] | None = None
    """Takes the whole draft of the answer so far, each time that it grows, and "" when it is withdrawn."""


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A button under an answer. It starts a new run with this `message`, and `name` as `Situation.chosen`."""

    name: str
    label: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    steps: Sequence[Step]
    """To add to the run. Their ids are new to it."""
    goal: str = ""
    """Empty keeps the run's goal."""
    again: bool = False
    """Plan again once these steps have ended, whatever their outcomes."""
    candidates: Sequence[str] = ()
    """Tool names, best first. Empty keeps the run's."""
    confidence: float = 1.0
    choices: Sequence[Choice] = ()
    grounding: Grounding | None = None
    """For a reply from documents, how far they bear it out."""
    notices: Sequence[str] = ()
    """Warnings to show with the answer. Show each once."""
    record: str = ""
    """Lines from the record, to show beside its answer and apart from a model's words."""
    reasoning: Any = None
    """What a provider needs back with these steps. It is stored encrypted, and never shown."""
    remember: Mapping[str, Any] = field(default_factory=dict)
    """JSON to store with the run, and to hand back as `remembered`. Empty keeps the run's."""
    only_copies: bool = False
    """It holds no words of a model's: only what it cites, what this run read, and arguments taken from earlier turns.

    Any other plan rests on everything in the Situation.
    """
    read: Basis = field(default_factory=Basis)
    """What the planner fetched for itself, such as the options that it offers as choices."""
