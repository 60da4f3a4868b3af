from collections.abc import Iterator

from agentdesk.chat.models import Playbook
from agentdesk.core.encryption import decrypt
from agentdesk.core.errors import Refusal
from agentdesk.planning.steps import STEP
from agentdesk.runs.playbooks import checks, saving, starting
from agentdesk.runs.playbooks.specs import PlaybookSpec
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.consistency import unknown
from agentdesk.workspace.problems import Problem, problems_of, refuse
from agentdesk.workspace.section import Author, Section, without_defaults


class Playbooks(Section[Playbook, PlaybookSpec]):
    key = "playbooks"
    noun = "playbook"
    order = 80
    model = Playbook
    spec = PlaybookSpec
    references = {"agent": "agents"}

    def describe(self, row: Playbook) -> Entry:
        return without_defaults(PlaybookSpec, saving.describe(row))

    def save(self, spec: PlaybookSpec, author: Author) -> Playbook:
        for place, schedule in enumerate(spec.schedules):
            if message := unknown("users", schedule.user):
                raise refuse(message, "schedules", place, "as")
        if spec.webhook and (message := unknown("users", spec.webhook.user)):
            raise refuse(message, "webhook", "as")
        return saving.save_playbook(spec=spec, actor=author.actor, from_web=author.from_web)

    def secrets(self, row: Playbook) -> str:
        return str(decrypt(row.webhook_secret)) if row.webhook_secret else ""

    def check(self, row: Playbook) -> Iterator[Problem]:
        found = list(checks.problems(agent=row.agent, inputs=row.inputs, plan=[*map(STEP.validate_python, row.steps)]))
        yield from (Problem(each.path, each.message) for each in found)
        for place, schedule in enumerate([] if found else row.schedules.all()):
            try:
                starting.checked_inputs(row, schedule.inputs)
            except Refusal as refusal:
                yield from (each.under("schedules", place, "inputs") for each in problems_of(refusal))

    def warnings(self, row: Playbook) -> Iterator[str]:
        for user in dict.fromkeys([row.webhook_user, *(schedule.user for schedule in row.schedules.all())]):
            if user and row.enabled and row not in starting.usable_playbooks(user, row.agent):
                yield f"The playbook {row.name} runs as {user.username}, who lacks its agent or one of its tools."


section = Playbooks()
