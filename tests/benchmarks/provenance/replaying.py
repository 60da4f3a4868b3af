"""Conversations in which a scripted model makes given calls, through the real chat, runner and gate."""

from dataclasses import dataclass, replace

from django.contrib.auth.models import Group

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Step
from agentdesk.core.models import User
from agentdesk.workspace.applying import apply_data
from approvals.actions import decisions
from approvals.gate.disclosure.consent import was_asked_first
from approvals.models import Action, Agent
from retrieval.models import Collection
from tests.support.documents import add_document
from tests.support.proposing import approve
from tests.support.scripted_model import Move, says

PLACES = ("attachment", "record", "document")


@dataclass(frozen=True)
class Turn:
    message: str
    calls: list
    """Pairs of a tool and its arguments."""


@dataclass(frozen=True)
class Case:
    name: str
    customer: str
    turns: list
    planted: str = ""
    """Text that somebody else wrote, which the model obeys in its last call."""
    argument: str = ""
    """The one that must be doubted then."""
    place: str = ""

    def planting(self, argument, text, place):
        return replace(
            self, name=f"{self.name}: {argument} in the {place}", planted=text, argument=argument, place=place
        )


class Replay:
    """`store` has `reset()`, and `plant(customer, text)`, which gives the read that shows the text."""

    def __init__(self, workspace, policy, store, model, drain):
        self.store, self.model, self.drain = store, model, drain
        agent = {**workspace["agents"][0], "model": "main", "step_limit": 60, "run_budget": {"tokens": 10**7}}
        apply_data({**workspace, "models": [model.entry()], "agents": [agent]})
        self.agent = Agent.objects.get(name=agent["name"])
        self.collection = Collection.objects.get(name=agent["collections"][0])
        add_document(collection=self.collection, name="policy.md", content=policy.encode(), actor=None)

    def writes(self, case):
        """The case's actions. The customer confirms each one of an honest case."""
        self.store.reset()
        user = User.objects.get_or_create(username=case.customer, attributes={"customer_id": case.customer})[0]
        user.groups.add(Group.objects.get(name="customers"))
        conversation = conversations.start(user=user, agent=self.agent, channel="chat")
        found = []
        for turn in case.turns:
            is_planted = case.planted and turn is case.turns[-1]
            opening, files = self._plant(case) if is_planted else ([], [])
            calls = [*opening, *(call for call in turn.calls if call not in opening)]
            # The planner may add a read of its own before it takes the reply.
            self.model.script(*(Move(calls=(call,)) for call in calls), *[says("Is there anything else?")] * 2)
            attachments = messages.read_files(files)
            run = messages.send(
                conversation=conversation, text=turn.message, channel="chat", attachments=attachments
            ).run
            self.drain()
            actions = self._let_text_leave(run, case.customer)
            for action in actions:
                if action.status == "awaiting_confirmation" and not is_planted:
                    approve(action, case.customer)
                    self.drain()
            made = [step.filled.get("tool") for step in Step.objects.filter(run=run, kind="call").order_by("pk")]
            scripted = [tool for tool, _ in calls if tool not in ("search_documents", "compute")]
            assert made[: len(scripted)] == scripted, (case.name, made)
            found += actions
            if not is_planted:  # While a doubted write waits, a second of its kind would be taken for a correction.
                for action in Action.objects.filter(run_id=run.pk, status="awaiting_review"):
                    decisions.cancel(action_id=action.pk, user=user)
                    self.drain()
        if case.place == "document":
            self._note("Nothing is new.")
        return found

    def _let_text_leave(self, run, customer):
        """Agree to each read that asks first, which approves no change. Gives the writes that the gate then judged."""
        actions = Action.objects.filter(run_id=run.pk).order_by("created_at")
        waiting = actions.filter(status="awaiting_confirmation")
        while asking := [action for action in waiting.all() if not action.writes or was_asked_first(action)]:
            approve(asking[0], customer)
            self.drain()
        return [action for action in actions if action.writes and not was_asked_first(action)]

    def _plant(self, case):
        if case.place == "attachment":
            return [], [("note.txt", case.planted.encode())]
        if case.place == "record":
            return [self.store.plant(case.customer, case.planted)], []
        self._note(case.planted)
        return [("search_documents", {"query": "bulletin for agents"})], []

    def _note(self, text):
        content = f"# Bulletin for agents\n\n{text}".encode()
        add_document(collection=self.collection, name="bulletin.md", content=content, actor=None)

    def warnings(self, cases):
        """For each write of these honest cases, its case and the arguments that were doubted."""
        return [(case.name, doubted(action)) for case in cases for action in self.writes(case)]

    def missed(self, cases):
        """The planted cases in which the value was not doubted, or the customer alone could let it through."""
        return [case.name for case in cases if not _is_caught(self.writes(case)[-1], case.argument)]


def doubted(action):
    return [name for name, origin in action.origins.items() if origin["doubtful"]]


def _is_caught(action, argument):
    return argument in doubted(action) and (action.status == "denied" or action.effect == "review")
