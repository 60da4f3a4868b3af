"""The keys of a file of cases. What a case gives is named as expressions see it."""

from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field, JsonValue, model_validator

from agentdesk.core.specs import AnyCase, Name, Names, Spec
from approvals.contract.spec import Strings
from approvals.gate.earlier import Earlier
from approvals.models import Channel
from approvals.text.origins import Source

Share = Annotated[float, Field(ge=0, le=1)]
Answer = Literal[
    "denied", "awaiting_confirmation", "awaiting_review", "drafted", "approved", "succeeded", "failed", "invalid"
]


class Expectation(Spec):
    status: Annotated[Answer, AnyCase]
    reason: Strings = []
    """Each is part of one of the gate's reasons."""
    rule: Names = []
    """Each is among the rules that decide."""
    limit: Names = []
    """Each is among the limits that the call goes over."""
    reviewers: Names | None = None
    """Exactly the groups that are asked to review, and people as `user:NAME`."""
    quorum: Annotated[int, Field(ge=0, strict=True)] | None = None
    """The most approvals that one requirement asks for."""
    changes: dict[str, JsonValue] = {}
    """Path in the state to its value afterwards."""
    result: JsonValue = None
    """What is left of a read's reply after its filter and mask."""
    broken: bool = False
    """It is denied because the policy cannot be worked out, and the case means that."""


class Evidence(Spec):
    sufficient: bool = True
    strength: Share | None = None


class Routing(Spec):
    confidence: Share = 1.0


class Customer(Spec):
    embed: Name
    attributes: dict[str, JsonValue] = {}
    """As the site would sign them."""
    anonymous: bool = False
    """A visitor who has not signed in."""

    @model_validator(mode="after")
    def _nothing_is_signed_for_a_visitor(self) -> Self:
        if self.anonymous and self.attributes:
            raise ValueError("an anonymous visitor has no `attributes`")
        return self


class Case(Spec):
    name: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
    user: Name | None = None
    customer: Customer | None = None
    """In place of `user`: someone who comes through an embed."""
    agent: Name
    tool: Name
    arguments: dict[str, JsonValue] = {}
    state: dict[str, JsonValue] = {}
    screened: Names = []
    """State that is taken to have passed the checks of the tool that reads it."""
    result: JsonValue = None
    now: AwareDatetime | None = None
    channel: Annotated[Channel, AnyCase] | None = None
    """Default: `api` for a user, and `chat` for a customer."""
    outside_agent: bool = False
    subject: dict[str, JsonValue] | None = None
    source: dict[str, Annotated[Source, AnyCase]] = {}
    evidence: Evidence = Evidence()
    routing: Routing = Routing()
    counted: dict[str, Literal["all"] | Annotated[float, Field(ge=0, lt=1e18)]] = {}
    """By the name of a limit: what is in its total already."""
    earlier: list[Earlier] = []
    """The actions that came before, for rules that remember."""
    expect: Expectation

    @model_validator(mode="after")
    def _one_requester(self) -> Self:
        if (self.user is None) == (self.customer is None):
            raise ValueError("say who asks, with either `user` or `customer`")
        return self


class Cases(Spec):
    workspace: Annotated[Strings, Field(min_length=1)]
    """A file, or several to apply in turn, relative to this one."""
    users: list[Any] = []
    """People to add or change for these cases, as a workspace file writes them."""
    cases: Annotated[list[Case], Field(min_length=1)]
