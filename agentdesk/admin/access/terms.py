"""The conditions under which a line of a review holds, in words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from agentdesk.admin.access.abilities import Right, context_of, covers
from agentdesk.admin.access.holdings import Holdings
from agentdesk.admin.access.lines import Line
from agentdesk.core.expressions import Scope
from agentdesk.core.templatetags.ui import label
from approvals import stops
from approvals.contract.spec import contract_of
from approvals.gate.floors import floors_for
from approvals.models import Action, Agent, Effect
from approvals.policy.rules import LiveRule, rule_on
from approvals.policy.specs import LimitSpec, RuleSpec
from approvals.policy.words import in_words
from connectors.models import Tool

ALWAYS: dict[Right | None, str] = {
    Right.USE: "Each call also has to pass the tool’s own checks.",
    Right.REVIEW: "Nobody reviews a request that they made or edited.",
    Right.ESCALATION: "Only once a request has waited for its reviewers and been escalated, and never their own.",
    Right.AUDIT: "They read the tool’s actions, except their own, and decide nothing.",
    Right.READ: "A restricted document also needs a grant of its own.",
    Right.START: "Each step still goes through the gate.",
    Right.CHAT: "An agent gives them only the tools and collections that they hold themselves.",
    Right.ROLE: "A role gives no tool, no document and no vote.",
}
_USUALLY = {
    Effect.ALLOW: "Runs at once",
    Effect.CONFIRM: "They confirm it",
    Effect.REVIEW: "Needs a review",
    Effect.DRAFT: "Only drafted",
    Effect.DENY: "Denied",
}


@dataclass(frozen=True)
class Terms:
    usually: str = ""
    """What a call comes to when no rule with a condition matches."""
    stop: str = ""
    stages: Sequence[str] = ()
    policy: Sequence[tuple[str, str]] = ()
    """The name of each rule and limit that applies, and what it says."""


class TermsReader:
    """Many lines have the same terms, so make one for a page or an export."""

    def __init__(self, holdings: Holdings) -> None:
        self._specs: list[RuleSpec | LimitSpec] = [*holdings.rules, *holdings.limits]
        self._named_groups = {group for spec in self._specs for group in spec.groups or ()}
        self._terms: dict[Hashable, Terms] = {}
        self._words: dict[int, str] = {}

    def of(self, line: Line) -> Terms:
        tool, agent = line.ability.thing, line.ability.agent
        if not (line.can and isinstance(tool, Tool) and agent):
            return Terms(policy=self._said(line.ability.rules) if line.can else ())
        key = tool.pk, agent.pk, (groups := frozenset(line.person.groups & self._named_groups))
        if key not in self._terms:
            self._terms[key] = self._of_call(tool, agent, sorted(groups))
        return self._terms[key]

    def _of_call(self, tool: Tool, agent: Agent, groups: list[str]) -> Terms:
        specs = [spec for spec in self._specs if covers(spec, tool, agent, groups)]
        plain = [LiveRule(0, 0, spec) for spec in specs if isinstance(spec, RuleSpec) and spec.when is None]
        call = Action(tool=tool, risk=str(tool.risk), lookups=[{"name": name} for name in contract_of(tool).state])
        ruling = rule_on(Scope(context_of(tool, agent.name, groups)), plain, floors_for(call, agent, tool))
        staged = (row for row in (agent, tool) if row.stage)
        return Terms(
            usually=_USUALLY[ruling.effect],
            stop=stops.reason(tool=tool, agent_name=agent.name),
            stages=[f"The {row._meta.model_name} is at the stage “{label(row.stage)}”." for row in staged],
            policy=self._said(specs),
        )

    def _said(self, specs: Sequence[RuleSpec | LimitSpec]) -> list[tuple[str, str]]:
        self._words |= {id(spec): in_words(spec) for spec in specs if id(spec) not in self._words}
        return [(spec.name, self._words[id(spec)]) for spec in specs]
