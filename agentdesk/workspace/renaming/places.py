"""Every place where a name is stored, apart from the audit record. Grants, tokens and memberships go by id."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db.models import Model, Q

from agentdesk.chat.models import Conversation, Handover, Playbook, Run, Step
from agentdesk.chat.models.runs import OPEN_STEPS
from agentdesk.core.expressions import ExpressionError
from agentdesk.planning.models import ModelCall, ModelConfig
from agentdesk.workspace.renaming.literals import Renaming, Uncertain
from approvals.autonomy.models import Backtest, Promotion
from approvals.contract.paths import PATH
from approvals.models import Action, Agent, GatePass, Limit, Rule, RuleVersion
from approvals.text.basis import with_tool
from connectors.models import Tool
from retrieval.models import Source

Path = tuple[str, ...]
_KEY = "<key>"


@dataclass(frozen=True)
class Paths:
    """Lists of paths, with spaces between. `*` is any one step, `**` any number, and `<key>` a mapping's own keys."""

    names: Mapping[str, str] = field(default_factory=dict)
    """By the key of the section whose names they hold."""
    expressions: str = ""
    templates: str = ""
    reads: str = ""
    """The reads of a Basis, each of which names a tool."""
    questions: str = ""
    """About earlier actions, each of which names some tools."""

    def under(self, start: str) -> "Paths":
        def moved(paths: str) -> str:
            return " ".join(f"{start}.{path}" for path in paths.split())

        names = {key: moved(paths) for key, paths in self.names.items()}
        return Paths(names, moved(self.expressions), moved(self.templates))

    def may_hold(self, key: str) -> bool:
        return bool(key in self.names or self.expressions or (key == "tools" and self.reads))


@dataclass(frozen=True)
class Place:
    model: type[Model]
    column: str
    paths: Paths
    in_force: Q | None = None
    """The rows whose expressions are still to be evaluated. One that cannot be rewritten prevents the rename."""


def _is(key: str) -> Paths:
    return Paths({key: "**"})


_CONTRACT = Paths(
    {"tools": "state.*.tool options.*.tool undo.tool", "collections": "evidence.collection", "groups": "escalate_to.*"},
    expressions="bind.* let.* changes.* filter verify proof record requires.*.that undo.arguments.** state.*.each "
    "state.*.arguments.** state.*.watch.* options.*.arguments.** options.*.items options.*.value",
    templates="summary says not_found requires.*.message state.*.not_found options.*.label",
)
_CALL = Paths(expressions="select map.* succeeded_if failed_if query.** headers.** body.** arguments.** values.*")
_OPTIONS = Paths({"tools": "subject.tool", "groups": "hand_over_to.*"}, "subject.arguments.**")
_STEP = Paths(
    {"tools": "tool", "playbooks": "playbook", "collections": "collections.*"},
    expressions="when for_each that value.** arguments.** inputs.** using.**",
    templates="query document message template instructions filename text question reason",
)
_SELECTED = {"tools": "tool.*", "agents": "agent.*", "record_types": "record_type"}
_RULE = Paths({**_SELECTED, "rules": "name", "groups": "groups.* reviewed_by.* escalate_to.*"}, "when", "message")
_LIMIT = Paths({**_SELECTED, "limits": "name", "groups": "groups.*"}, "when sum", "message")
_CONTEXT = Paths(
    {"tools": "tool.name", "record_types": "tool.record_type", "agents": "agent", "groups": "user.groups.*"},
    questions=f"$earlier.{_KEY}",
)
_ORIGINS = Paths({"connectors": f"*.carries.leaves.{_KEY}"}, reads="*.carries.*.reads.*")
_BASIS = Paths(reads="reads.*")

ENTRIES = [
    Place(Tool, "contract", _CONTRACT, Q()),
    Place(Tool, "call", _CALL, Q()),
    Place(Tool, "record_type", _is("record_types"), Q()),
    Place(Agent, "options", _OPTIONS, Q()),
    Place(Agent, "model_name", _is("models"), Q()),
    Place(ModelConfig, "definition", Paths({"models": "fallback"}), Q()),
    Place(Playbook, "steps", _STEP.under("*"), Q()),
    Place(Rule, "definition", _RULE, Q()),
    Place(Limit, "definition", _LIMIT, Q()),
    Place(Source, "options", Paths({"tools": "tool", "agents": "agent"}), Q()),
]
VERSIONS = Place(RuleVersion, "definition", _RULE)
RECORDS = [
    Place(Action, "tool_name", _is("tools")),
    Place(Action, "agent_name", _is("agents")),
    Place(Action, "lookups", Paths({"tools": "*.tool"})),
    Place(Action, "evidence", Paths({"collections": "collection"})),
    Place(Action, "requirements", Paths({"rules": "*.rule", "groups": "*.groups.* *.escalate_to.*"})),
    Place(Action, "reviewer_groups", _is("groups")),
    Place(Action, "checks", Paths(expressions="*")),
    Place(Action, "origins", _ORIGINS),
    Place(GatePass, "context", _CONTEXT),
    VERSIONS,
    Place(Promotion, "rule_name", _is("rules")),
    Place(Promotion, "condition", Paths(expressions="**"), Q(revoked_at=None)),
    Place(Promotion, "amended", _RULE.under("*.*"), Q(revoked_at=None)),
    Place(Backtest, "changes", _RULE.under("*")),
    Place(Backtest, "changes", Paths({"rules": _KEY})),
    Place(Backtest, "lifted_tool", _is("tools")),
    Place(Conversation, "agent_name", _is("agents")),
    Place(Conversation, "memory_basis", _BASIS),
    Place(Conversation, "record_basis", _BASIS),
    Place(Handover, "groups", _is("groups")),
    Place(Run, "basis", _BASIS),
    Place(Run, "candidates", Paths({"tools": "*", "playbooks": "*"})),
    Place(Run, "choices", Paths({"tools": "*.name", "playbooks": "*.name"})),
    Place(Run, "remembered", Paths({"tools": "pending.tool", "playbooks": "pending.tool"})),
    Place(Step, "written", _STEP, Q(status__in=OPEN_STEPS)),
    Place(Step, "filled", Paths(_STEP.names)),
    Place(Step, "result", Paths({"tools": "reads.*.0"})),
    Place(Step, "origins", _ORIGINS),
    Place(ModelCall, "model_name", _is("models")),
]


def rewritten(value: Any, paths: Paths, renaming: Renaming, *, may_meet: bool = True) -> tuple[Any, list[str]]:
    """The value under the new name, and a clause on each part of it whose meaning may change."""
    doubts = []

    def change(path: Path, text: str, is_verbatim: bool) -> str:
        if _among(path, paths.names.get(renaming.key, "")):
            if text and text == renaming.new:
                doubts.append(f"the name {text}, which meant another entry")
            return renamed(text)
        if renaming.key == "tools" and _among(path, paths.reads):
            return with_tool(text, renamed)
        if renaming.key == "tools" and _among(path, paths.questions):
            function, tools, *rest = json.loads(text)
            return json.dumps([function, sorted(map(renamed, tools)), *rest], ensure_ascii=False)
        try:
            if not is_verbatim and text and _among(path, paths.expressions) and not _is_watched_path(path, text):
                return renaming.in_expression(text, may_meet=may_meet)
            if not is_verbatim and _among(path, paths.templates):
                return renaming.in_template(text, may_meet=may_meet)
        except Uncertain as why:
            doubts.append(f"`{text}`, which {why}")
        except ExpressionError:  # It does not parse, so it fails under either name.
            pass
        return text

    def renamed(name: str) -> str:
        return renaming.new if name == renaming.old else name

    return _walk(value, change, (), False), doubts


def _walk(value: Any, change: Callable[[Path, str, bool], str], path: Path, is_verbatim: bool) -> Any:
    if isinstance(value, list):
        return [_walk(item, change, (*path, str(at)), is_verbatim) for at, item in enumerate(value)]
    if isinstance(value, dict):
        is_verbatim = is_verbatim or (len(path) < 2 and "do" in value and value.get("verbatim") is True)
        return {
            change((*path, _KEY), key, is_verbatim): _walk(item, change, (*path, key), is_verbatim)
            for key, item in value.items()
        }
    return change(path, value, is_verbatim) if isinstance(value, str) else value


def _is_watched_path(path: Path, text: str) -> bool:
    return path[2:3] == ("watch",) and bool(PATH.fullmatch(text))


def _among(path: Path, paths: str) -> bool:
    return bool(paths and _pattern(paths).fullmatch("".join(f"\0{step}" for step in path)))


@cache
def _pattern(paths: str) -> re.Pattern[str]:
    wild = {"*": f"\0(?!{_KEY})[^\0]*", "**": f"(?:\0(?!{_KEY})[^\0]*)*"}
    each = ("".join(wild.get(step, f"\0{re.escape(step)}") for step in path.split(".")) for path in paths.split())
    return re.compile("|".join(each))
