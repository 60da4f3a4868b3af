"""The steps that a model is offered as tools, beside the workspace's."""

from dataclasses import dataclass
from typing import Any

from agentdesk.planning.providers.messages import Offer

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_OBJECT = {"type": "object", "additionalProperties": True}


@dataclass(frozen=True)
class Builtin:
    do: str
    """The kind of step. Its arguments are that step's keys."""
    title: str
    offer: Offer


def _builtin(do: str, name: str, title: str, description: str, required: int, **properties: Any) -> Builtin:
    schema = {"type": "object", "properties": properties, "required": list(properties)[:required]}
    return Builtin(do, title, Offer(name, description, schema))


_PLAN = """Run several steps in one go, in parallel where they are independent. Use it to repeat a call over a list, or
when a step needs an earlier one's result. Each step has an `id` and a `do`, and may have `title`, `when` (a condition)
and `for_each` (a list, whose element is `item`). By `do`: call (tool, arguments), search (query), read (document),
compute (value), extract (text, into: a JSON Schema), compose (template or instructions, using, filename).
`when`, `for_each`, `value` and every string in `arguments` are CEL, so put plain text in single quotes. Other texts
take {{ CEL }}. An earlier result is steps.ID."""

PLAN = _builtin(
    "plan",
    "run_plan",
    "",
    " ".join(_PLAN.split()),
    2,
    goal=_TEXT,
    steps={"type": "array", "items": _OBJECT},
)
FIND = _builtin(
    "find", "find_tools", "Look for other tools", "Describe a task, to be offered the tools for it.", 1, task=_TEXT
)
SEARCH = _builtin(
    "search", "search_documents", "Search the documents", "Search the company's documents.", 1, query=_TEXT
)
READ = _builtin(
    "read", "read_document", "Read a document", "Read a whole document or attached file, by name.", 1, document=_TEXT
)
COMPUTE = _builtin(
    "compute",
    "compute",
    "Work out a value",
    "Evaluate a CEL expression over earlier results, such as steps.step_1.total - 500 or "
    "sum(steps.step_2.map(row, row.amount)). Never mix integers and decimals.",
    1,
    value=_TEXT,
)
REPORT = _builtin(
    "compose",
    "write_report",
    "Write a report",
    "Give the user a Markdown file to download. `template` is its whole text.",
    2,
    filename=_TEXT,
    template=_TEXT,
)
ASK = _builtin(
    "ask", "ask_user", "Ask a question", "Ask the user, when a request is ambiguous.", 1, question=_TEXT, choices=_TEXTS
)
HAND_OVER = _builtin(
    "hand_over", "hand_over", "Hand over to a person", "Pass the conversation to a member of staff.", 1, reason=_TEXT
)
PREVIEW = _builtin(
    "preview",
    "preview_change",
    "",
    "Check a call of a tool that makes a change, without making it: what it would change, whether it would be refused "
    "and why, and who would have to agree. Use it to quote a price, or to tell whether something is possible.",
    2,
    tool=_TEXT,
    arguments=_OBJECT,
)
MANAGE = _builtin(
    "manage",
    "manage_request",
    "",
    "Act on one of this conversation's requests, by its key. `withdraw` takes back one that still waits. `undo` "
    "reverses one that is done. `keep` says that the user wants it as well as a new one like it. `tell_reviewer` "
    "passes on `text`, which must be copied from the user's message. Nothing here confirms a request.",
    2,
    request=_TEXT,
    act={"type": "string", "enum": ["withdraw", "undo", "keep", "tell_reviewer"]},
    text=_TEXT,
)

BUILTINS = (SEARCH, READ, COMPUTE, REPORT, ASK, HAND_OVER, PREVIEW, MANAGE, PLAN, FIND)
