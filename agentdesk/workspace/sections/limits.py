from collections.abc import Collection

from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import Problem
from agentdesk.workspace.section import Author, Section
from approvals.models import Limit
from approvals.policy import checks
from approvals.policy.changes import delete_limit, save_limit
from approvals.policy.specs import LimitSpec


class Limits(Section[Limit, LimitSpec]):
    key = "limits"
    noun = "limit"
    order = 95
    model = Limit
    spec = LimitSpec
    references = {"tool": "tools", "agent": "agents", "groups": "groups"}
    audits_itself = True

    def describe(self, row: Limit) -> Entry:
        entry = LimitSpec.model_validate(row.definition).stored()
        return {**entry, "max": int(entry["max"]) if entry["max"].is_integer() else entry["max"]}

    def save(self, spec: LimitSpec, author: Author) -> Limit:
        return save_limit(spec=spec, actor=author.actor)

    def may_rely_on(self, row: Limit, names: Collection[str]) -> bool:
        return "tool" not in row.definition or super().may_rely_on(row, names)

    def check(self, row: Limit) -> list[Problem]:
        return [Problem(each.path, each.message) for each in checks.problems(LimitSpec.model_validate(row.definition))]

    def delete(self, row: Limit, author: Author) -> None:
        delete_limit(limit=row, actor=author.actor)


section = Limits()
