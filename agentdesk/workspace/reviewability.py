"""Whether there are enough people to give the reviews that the workspace asks for."""

from collections.abc import Iterator

from django.db.models import QuerySet

from agentdesk.core import access, snapshot
from agentdesk.core.models import User
from approvals.contract.spec import contract_of
from approvals.policy.rules import load_rules
from approvals.policy.specs import RuleSpec
from connectors.models import Risk, Tool


def tool_warnings(tool: Tool) -> Iterator[str]:
    users = access.holders("use_tool", tool)
    if not tool.enabled or not users.exists() or not _may_need_its_reviewers(tool):
        return
    reviewers = list(access.holders("review_tool", tool)[:2])
    if not reviewers:
        yield f"Nobody can review {tool.name}, so a request that needs a review will wait until it expires."
    elif len(reviewers) == 1 and users.filter(pk=reviewers[0].pk).exists():
        yield f"Only {reviewers[0].username} can review {tool.name}, so nobody can review their own requests for it."


def rule_warnings(rule: RuleSpec) -> Iterator[str]:
    if rule.effect != "review" or not rule.enabled or rule.shadow:
        return
    pools: dict[str, QuerySet[User]] = {}
    if rule.reviewed_by:
        members = User.objects.filter(is_active=True, groups__name__in=rule.reviewed_by)
        pools[" or ".join(rule.reviewed_by)] = members.distinct()
    else:
        for tool in Tool.objects.filter(name__in=rule.tool or [], enabled=True):
            pools[f"the reviewers of {tool.name}"] = access.holders("review_tool", tool)
    for words, people in pools.items():
        if (count := people[: rule.quorum].count()) < rule.quorum:
            needed = f"{rule.quorum} approval{'s' if rule.quorum > 1 else ''}"
            able = {0: "nobody", 1: "only one person"}.get(count, f"only {count} people")
            yield f"The rule “{rule.name}” needs {needed} from {words}, and {able} can give one."


def _may_need_its_reviewers(tool: Tool) -> bool:
    if tool.risk == Risk.HIGH_STAKES or (tool.writes and contract_of(tool).evidence):
        return True
    reviewed = _reviewed_by_tool_reviewers()
    # A condition in a rule that names no tool is rarely meant for reads, and warnings must stay rare to be read.
    return any(
        (name, record_type, has_condition) in reviewed
        for name in (tool.name, None)
        for record_type in (tool.record_type, None)
        for has_condition in ((False, True) if name or tool.writes else (False,))
    )


@snapshot.kept
def _reviewed_by_tool_reviewers() -> set[tuple[str | None, str | None, bool]]:
    """Of each such rule: a tool, the record type, and whether it has a condition. None stands for any."""
    rules = (rule.spec for rule in load_rules())
    return {
        (name, rule.record_type, bool(rule.when))
        for rule in rules
        if rule.enabled and rule.effect == "review" and not rule.reviewed_by
        for name in rule.tool or (None,)
    }
