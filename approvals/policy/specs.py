"""The keys of a rule and of a limit. The docstrings are published in the workspace file's JSON Schema."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from agentdesk.core.expressions import Expression, Template, placeholders, sources
from agentdesk.core.specs import AnyCase, Duration, Name, Names, Spec

Per = Annotated[Literal["user", "agent", "tool", "record"], AnyCase]


class Selector(Spec):
    """Which calls something applies to. A key that is left out narrows nothing; an empty list is an error."""

    name: Name
    tool: Annotated[Names, Field(min_length=1)] | None = None
    """One tool, or a list."""
    record_type: Name | None = None
    """Every tool that handles this type of record."""
    agent: Annotated[Names, Field(min_length=1)] | None = None
    groups: Annotated[Names, Field(min_length=1)] | None = None
    """Only requesters in one of these groups."""
    when: Expression | None = None
    message: Template = ""
    """What to tell people when it applies."""
    enabled: bool = True

    def applies(self, context: Mapping[str, Any]) -> bool:
        return (
            self.enabled
            and (self.tool is None or context["tool"]["name"] in self.tool)
            and (self.record_type is None or context["tool"]["record_type"] == self.record_type)
            and (self.agent is None or context["agent"] in self.agent)
            and (self.groups is None or not set(self.groups).isdisjoint(context["user"]["groups"]))
        )

    def sources(self) -> dict[str, list[str]]:
        """Its expressions, by the key that holds them."""
        return {"when": sources(self.when), "message": placeholders(self.message)}

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class RuleSpec(Selector):
    effect: Annotated[Literal["allow", "confirm", "review", "draft", "deny"], AnyCase]
    quorum: Annotated[int, Field(ge=1, le=20, strict=True)] = 1
    """How many different people must approve."""
    reviewed_by: Names = []
    """The groups that those people come from. Default: the tool's reviewers."""
    escalate_to: Names = []
    """Groups that may also review once `escalate_after` has passed."""
    escalate_after: Duration | None = None
    expires_after: Duration | None = None
    shadow: bool = False
    """Record what the rule would have decided, and decide nothing."""

    @model_validator(mode="after")
    def _review_keys_need_review(self) -> Self:
        if self.effect != "review" and (self.quorum > 1 or self.reviewed_by or self.escalate_to):
            raise ValueError("`quorum`, `reviewed_by` and `escalate_to` need `effect: review`")
        return self


class LimitSpec(Selector):
    per: Annotated[
        list[Per],
        BeforeValidator(lambda per: [per] if isinstance(per, str) else per, json_schema_input_type=Per | list[Per]),
    ] = []
    """What has a total of its own. Default: one total for all."""
    window: Duration
    sum: Expression | None = None
    """What a call adds to the total. Default: one, so that calls are counted."""
    max: Annotated[float, Field(ge=0, lt=1e18)]
    effect: Annotated[Literal["confirm", "review", "deny"], AnyCase] = "deny"
    """What a call that goes over gets, at least."""

    def applies(self, context: Mapping[str, Any]) -> bool:
        return super().applies(context) and (self.tool is not None or context["tool"]["risk"] != "read")

    def sources(self) -> dict[str, list[str]]:
        return {**super().sources(), "sum": sources(self.sum)}
