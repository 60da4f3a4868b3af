from collections.abc import Collection, Iterable

from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import Problem
from agentdesk.workspace.reviewability import rule_warnings
from agentdesk.workspace.section import Author, Section
from approvals.models import Rule
from approvals.policy import checks
from approvals.policy.changes import delete_rule, save_rule
from approvals.policy.specs import RuleSpec

_REVIEW_KEYS = ("quorum", "reviewed_by", "escalate_to", "escalate_after")


class Rules(Section[Rule, RuleSpec]):
    key = "rules"
    noun = "rule"
    order = 90
    model = Rule
    spec = RuleSpec
    references = {
        "tool": "tools",
        "agent": "agents",
        "groups": "groups",
        "reviewed_by": "groups",
        "escalate_to": "groups",
    }
    audits_itself = True

    def describe(self, row: Rule) -> Entry:
        return RuleSpec.model_validate(row.definition).stored()

    def inherited(self, saved: Entry, given: Entry) -> Entry:
        if str(given.get("effect", "review")).strip().lower() == "review":
            return saved
        return {key: value for key, value in saved.items() if key not in _REVIEW_KEYS}

    def save(self, spec: RuleSpec, author: Author) -> Rule:
        return save_rule(spec=spec, actor=author.actor)

    def may_rely_on(self, row: Rule, names: Collection[str]) -> bool:
        return "tool" not in row.definition or super().may_rely_on(row, names)

    def check(self, row: Rule) -> list[Problem]:
        return [Problem(each.path, each.message) for each in checks.problems(RuleSpec.model_validate(row.definition))]

    def warnings(self, row: Rule) -> Iterable[str]:
        return rule_warnings(RuleSpec.model_validate(row.definition))

    def delete(self, row: Rule, author: Author) -> None:
        delete_rule(rule=row, actor=author.actor)


section = Rules()
