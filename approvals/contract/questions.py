"""Questions about earlier actions that could never be answered, found when they are saved."""

from collections.abc import Iterable, Iterator

from agentdesk.core.expressions import suggest
from agentdesk.core.expressions.history_calls import questions
from approvals.contract.spec import contract_of
from connectors.models import Tool


def mistakes(source: str, askers: Iterable[Tool]) -> Iterator[str]:
    """`askers` are the tools whose calls the expression is tested on."""
    for question in questions([source]):
        tools = {tool.name: tool for tool in Tool.objects.filter(name__in=question.tools)}
        for name in question.tools:
            if name not in tools:
                hint = suggest(name, list(Tool.objects.values_list("name", flat=True)))
                yield f"There is no tool `{name}` for {question.function} to count. {hint}".strip()
            elif not tools[name].writes:
                yield f"{name} only reads, and {question.function} counts only tools that change something."
        if "record" in question.scopes:
            for name in dict.fromkeys(tool.name for tool in [*tools.values(), *askers] if not _has_record(tool)):
                yield (
                    f"{name} has no `record` and no `state` that it holds, so {question.function} cannot tell "
                    "which record a call of it is about."
                )


def _has_record(tool: Tool) -> bool:
    contract = contract_of(tool)
    return bool(contract.record) or any(read.hold for read in contract.state.values())
