"""Tools, and the slips in their parameters that JSON Schema lets pass, which would leave an argument unchecked."""

import difflib
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Union

from django.db.models import QuerySet
from django.utils.functional import cached_property
from jsonschema import Draft202012Validator
from pydantic import Field, create_model

from agentdesk.core.expressions import suggest
from agentdesk.core.specs import AnyCase, Name, Names, Spec, Title
from agentdesk.workspace import open_evidence
from agentdesk.workspace.changes import Entry, same
from agentdesk.workspace.problems import InvalidWorkspace, Path, Problem, inside
from agentdesk.workspace.reviewability import tool_warnings
from agentdesk.workspace.section import Author, Section, without_defaults
from agentdesk.workspace.validation import unknown_key, validate
from approvals.contract import checks
from approvals.contract.spec import Contract, Strings
from connectors.arguments import check_schema
from connectors.models import Connector, RecordType, Tool
from connectors.records import check_record_type
from connectors.replies import check_shape
from connectors.specs import call_warnings, check_call
from connectors.specs.calls import CALL_SPECS

_DECIDE_THE_REPLY = ("path", "statement", "tool", "function", "select", "map", "paging")
StageName = Annotated[Literal["off", "read_only", "draft", "with_approval", "autonomous"], AnyCase]


class ToolBasics(Spec):
    name: Name
    title: Title = ""
    connector: Name
    description: str = ""
    """What it does. Planners choose a tool by this, and by its examples."""
    examples: Strings = []
    """Things that people say when they want it."""
    risk: Annotated[Literal["read", "reversible", "high_stakes"], AnyCase] = "high_stakes"
    """A read changes nothing. A reversible write is confirmed by its requester. High stakes are reviewed."""
    call: dict[str, Any]
    """What to send. Its keys depend on the connector's kind."""
    parameters: dict[str, Any] = Field(default={"type": "object", "properties": {}})
    """The arguments, as a JSON Schema."""
    returns: dict[str, Any] = {}
    """Its reply, as a JSON Schema. Builders offer these fields, and an expression that names another is refused."""
    used_by: Names = []
    """The groups that may use it, and people as `user:NAME`."""
    reviewed_by: Names = []
    """The groups that review its actions, and people as `user:NAME`."""
    audited_by: Names = []
    """The groups that read its actions as a reviewer would, with no vote, and people as `user:NAME`."""
    enabled: bool = True
    stage: StageName | None = None
    """The most that rules may let it do."""
    record_type: Name | None = None
    """The type of record that it handles, for rules that span systems."""


class ToolSpec(Contract, ToolBasics):
    def contract(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, include=set(Contract.model_fields))


class Tools(Section[Tool, ToolSpec]):
    key = "tools"
    noun = "tool"
    order = 50
    model = Tool
    spec = ToolSpec
    references = {"connector": "connectors"}
    grants = {"used_by": "use_tool", "reviewed_by": "review_tool", "audited_by": "audit_tool"}

    def rows(self) -> QuerySet[Tool]:
        return super().rows().select_related("connector")

    @cached_property
    def schema(self) -> dict[str, Any]:
        any_call: Any = Union[*CALL_SPECS.values()]
        return create_model("Tool", __base__=ToolSpec, call=(any_call, ...)).model_json_schema()

    def describe(self, row: Tool) -> Entry:
        basics = {
            "name": row.name,
            "title": row.title,
            "connector": row.connector.name,
            **{key: getattr(row, key) for key in ("description", "examples", "risk", "call", "parameters", "enabled")},
            "returns": row.returns,
            "stage": row.stage or None,
            "record_type": row.record_type or None,
        }
        return {**without_defaults(ToolSpec, basics), "risk": row.risk, **row.contract}

    def inherited(self, saved: Entry, given: Entry) -> Entry:
        """What the old call returned says nothing of another's reply."""
        old, new = saved["call"], given.get("call", saved["call"])
        is_same = isinstance(new, dict) and all(same(old.get(key), new.get(key)) for key in _DECIDE_THE_REPLY)
        return saved if is_same else {key: value for key, value in saved.items() if key != "returns"}

    def save(self, spec: ToolSpec, author: Author) -> Tool:
        connector = Connector.objects.get(name=spec.connector)
        with inside("parameters"):
            check_schema(spec.parameters)
            is_new = all(tool.parameters != spec.parameters for tool in Tool.objects.filter(name=spec.name))
            if is_new and (problems := list(slips(spec.parameters))):
                raise InvalidWorkspace(problems)
        with inside("returns"):
            check_shape(spec.returns)
        with inside("call"):
            validate(CALL_SPECS[connector.kind], spec.call)
            call = check_call(connector.kind, spec.call, spec.parameters, risk=spec.risk)
        own_type = RecordType.objects.filter(name=spec.record_type).first() if spec.record_type else None
        columns = {
            **{
                key: getattr(spec, key) for key in ("title", "description", "examples", "risk", "parameters", "enabled")
            },
            "connector": connector,
            "call": call,
            "returns": spec.returns,
            "contract": spec.contract(),
            "stage": spec.stage or "",
            "record_type": spec.record_type or "",
            "record_type_hashed_as": own_type.hashed_as if own_type else "",
        }
        return Tool.objects.update_or_create(name=spec.name, defaults=columns)[0]

    def check(self, row: Tool) -> list[Problem]:
        check_record_type(row)
        return [Problem(problem.path, problem.message) for problem in checks.problems(row)]

    def warnings(self, row: Tool) -> Iterator[str]:
        yield from call_warnings(row)
        yield from tool_warnings(row)
        yield from open_evidence.of_tool(row)


section = Tools()


_KEYWORDS = {
    *Draft202012Validator.VALIDATORS,
    *("title", "description", "default", "example", "examples", "currency", "deprecated", "readOnly", "writeOnly"),
    *("minContains", "maxContains", "additionalItems", "$defs", "$comment", "$schema", "then", "else"),
}
_SHORT_FORMS = {"min": "minimum", "max": "maximum", "regex": "pattern", "choices": "enum"}
_OPENING = {"allOf", "anyOf", "oneOf", "$ref", "additionalProperties", "patternProperties"}


def slips(schema: Any, path: Path = ()) -> Iterator[Problem]:
    """Other unknown keywords are left alone: imported schemas carry their own."""
    if not isinstance(schema, dict):
        return
    for key in (key for key in schema if key not in _KEYWORDS and not key.startswith("x-")):
        if meant := _SHORT_FORMS.get(key) or next(iter(difflib.get_close_matches(key, _KEYWORDS, 1, 0.8)), ""):
            yield Problem((*path, key), f"JSON Schema would ignore `{key}`. Did you mean `{meant}`?")
        elif schema[key] is None:
            yield Problem((*path, key), unknown_key(key, [], value=None))
        elif not path and "properties" not in schema and isinstance(schema[key], dict) and "type" in schema[key]:
            yield Problem((key,), f"An argument such as `{key}` goes under `properties`.")
    properties = schema.get("properties", {})
    for index, name in enumerate(schema.get("required", []) if properties and not _OPENING & set(schema) else []):
        if name not in properties:
            message = f"`{name}` is required, but is not among the properties. {suggest(name, properties)}"
            yield Problem((*path, "required", index), message.strip())
    for name, inner in properties.items():
        yield from slips(inner, (*path, "properties", name))
    yield from slips(schema.get("items"), (*path, "items"))
