"""What a playbook will do, in plain words, before it starts."""

from dataclasses import dataclass

from agentdesk.chat.models import Playbook, Step
from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.runs import progress
from approvals.contract.spec import contract_of
from approvals.policy import limits
from approvals.policy.rules import rules_for
from connectors.finding import tool_named
from connectors.models import Tool

_ICONS = {
    "call": "eye",
    "search": "search",
    "read": "file-text",
    "compute": "calculator",
    "require": "shield-check",
    "compose": "file-pen-line",
    "extract": "scan-text",
    "ask": "message-circle-question-mark",
    "form": "text-cursor-input",
    "hand_over": "user-round",
}


@dataclass(frozen=True)
class Foreseen:
    title: str
    icon: str
    remark: str
    changes: bool = False
    may_need_review: bool = False
    is_final: bool = False
    is_unchecked: bool = False


class Steps(list[Foreseen]):
    @property
    def changing(self) -> int:
        return sum(step.changes for step in self)

    @property
    def may_need_review(self) -> bool:
        return any(step.may_need_review for step in self)


def steps_of(playbook: Playbook, user: User) -> Steps:
    found = Steps()
    for written in playbook.steps:
        step = Step(kind=written["do"], written=written)
        if step.kind == "answer":
            continue
        tool = tool_named(written["tool"]) if "tool" in written else None
        remarks = {"for_each": "Repeats", "when": "Only if needed"}
        writes = contract_of(tool) if tool and tool.writes else None
        found.append(
            Foreseen(
                title=written.get("title") or progress.plain_title(step),
                icon="pencil" if writes else _ICONS[step.kind],
                remark=" · ".join(words for key, words in remarks.items() if written.get(key)),
                changes=writes is not None,
                may_need_review=tool is not None and _may_need_review(tool, playbook, user),
                is_final=writes is not None and writes.undo is None,
                is_unchecked=writes is not None and not writes.state,
            )
        )
    return found


def _may_need_review(tool: Tool, playbook: Playbook, user: User) -> bool:
    """Conditions are left open: only the gate, on live state, can tell whether one holds."""
    context = {
        "tool": {"name": tool.name, "risk": tool.risk, "record_type": tool.record_type},
        "agent": playbook.agent.name,
        "user": {"groups": access.group_names(user.pk)},
    }
    rules = [rule.spec for rule in rules_for(tool.name) if not rule.spec.shadow and rule.spec.applies(context)]
    capped = [spec for _, _, spec in limits.limits_for(tool.name) if spec.applies(context)]
    by_default = tool.risk == "high_stakes" and not any(rule.tool and rule.when is None for rule in rules)
    by_rule = "review" in [*(rule.effect for rule in rules), *(limit.effect for limit in capped)]
    return by_default or by_rule or contract_of(tool).evidence is not None
