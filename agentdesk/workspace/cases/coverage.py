"""The rules, limits and checks of a workspace, and which of them a case exercises."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agentdesk.workspace.cases.files import File
from approvals.contract.facts import Unmet
from approvals.contract.spec import Check, contract_of
from approvals.gate.rehearsal import Rehearsal
from approvals.models import Limit
from approvals.policy.rules import load_rules, restored, rule_on, rules_for
from approvals.policy.specs import LimitSpec
from connectors.models import Tool


@dataclass(frozen=True)
class Part:
    """One rule, limit or check."""

    section: str
    name: str
    """Of a check, its tool's."""
    check: Check | None = None

    def __str__(self) -> str:
        if self.check is None:
            return f"{self.section.removesuffix('s')} “{self.name}”"
        message = f" ({self.check.message})" if self.check.message else ""
        return " ".join(f"check of {self.name}: {self.check.that}{message}".split())


def parts(workspace: Sequence[File]) -> dict[Part, str]:
    """Each that is turned on, with the place where it is written."""
    limits = [LimitSpec.model_validate(limit.definition) for limit in Limit.objects.order_by("name")]
    named = [Part("rules", rule.spec.name) for rule in load_rules() if rule.spec.enabled]
    named += [Part("limits", limit.name) for limit in limits if limit.enabled]
    found = {part: _place(workspace, part) for part in named}
    for tool in Tool.objects.filter(enabled=True).order_by("name"):
        for index, check in enumerate(contract_of(tool).requires):
            part = Part("tools", tool.name, check)
            found[part] = _place(workspace, part, "requires", index)
    return found


def exercised(rehearsal: Rehearsal) -> Iterator[Part]:
    """A rule that matches, a limit that is gone over, and a check that fails."""
    yield from (Part("limits", name) for name in rehearsal.over)
    if isinstance(failure := rehearsal.failure, Unmet):
        yield from (Part("tools", failure.tool_name, check) for check in failure.checks)
    if gate_pass := rehearsal.gate_pass:
        rules = rules_for(rehearsal.action.tool_name)
        # A pass does not say which shadow rules matched, so they are tried on it as live ones.
        shadows = [replace(r, spec=r.spec.model_copy(update={"shadow": False})) for r in rules if r.spec.shadow]
        matched = [*gate_pass.matched, *rule_on(restored(gate_pass.context, [])[0], shadows).matched]
        yield from (Part("rules", rule.spec.name) for rule in rules if rule.id in matched)


def _place(workspace: Sequence[File], part: Part, *inside: str | int) -> str:
    for file in reversed(workspace):
        for index, entry in enumerate(file.document.data.get(part.section) or []):
            if entry["name"] == part.name:
                return file.place(part.section, index, *inside)
    return str(workspace[0].path)
