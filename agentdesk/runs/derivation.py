"""What a run's words rest on, and whether one person may still have them.

`Run.basis` holds all that the run's planner was given, with all that those things were made from in turn. The run's
own steps add what they fetched. Everything that the run wrote is shown, or sent to a model, only under both.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.functional import cached_property

from agentdesk.chat.models import Conversation, Step
from agentdesk.core.errors import Forbidden
from agentdesk.core.sentences import say
from agentdesk.planning.specs import AgentOptions
from agentdesk.runs.run_state import RunState, with_actions
from approvals.display.presentation import Viewer
from approvals.models import Action, Channel
from approvals.text.basis import Basis, read_key
from approvals.text.sentences import Sentence


def of_run(state: RunState) -> Basis:
    """A search is never shown as it is, so it counts only where a planner or an expression could take its passages."""
    has_expressions = any(step.kind == "compute" or not step.written.get("verbatim") for step in state.steps)
    counted = [step for step in state.steps if step.kind != "search" or has_expressions]
    return Basis.joined([Basis.of(state.run.basis), *(of_step(state, step) for step in counted)])


def of_step(state: RunState, step: Step) -> Basis:
    """What the step itself fetched."""
    if step.kind in ("call", "manage") and (action := step.action):
        rollback = playbook.result if (playbook := state.playbook_of(step)) else {}
        said = "\n".join([step.detail, step.cause, *rollback.get("undone", []), *rollback.get("not_undone", [])])
        return Basis(results=frozenset([] if action.result is None else [action.key])) | of_state(action, said)
    if step.is_live_read:
        return Basis(reads=frozenset([_key_of(state, step)]))
    if step.kind == "preview":
        return Basis(passages=frozenset(step.passage_ids), reads=frozenset(_previewed(state, step)))
    # A whole document's passages stand or fall together.
    return Basis(passages=frozenset(step.passage_ids[:1] if step.kind == "read" else step.passage_ids))


def of_state(action: Action, text: str) -> Basis:
    """The action's state, if the text has one of the sentences that were filled from it."""
    lines = [Sentence(**line) for line in (action.summary, *action.reasons)]
    filled = [*(line.text for line in lines if line.redacted), *(line.plain for line in lines if line.plain_redacted)]
    is_quoted = any(words.rstrip(".") in text for words in filled)
    return Basis(states=frozenset([action.key] if is_quoted else []))


def of_subject(conversation: Conversation) -> Basis:
    agent = conversation.agent
    lookup = AgentOptions.model_validate(agent.options).subject if agent and conversation.subject else None
    return Basis(reads=frozenset([read_key(lookup.tool, None, Channel.CHAT)] if lookup else []))


def states_of(conversation: Conversation) -> list[RunState]:
    """Every run that has steps, in two queries."""
    by_run: dict[Any, list[Step]] = defaultdict(list)
    for step in with_actions(Step.objects.filter(run__conversation=conversation).select_related("run")):
        step.run.conversation = conversation
        by_run[step.run_id].append(step)
    return [RunState(steps[0].run, steps) for steps in by_run.values()]


def require_rights(state: RunState) -> None:
    """A run may have waited for days, so this comes before anything that it holds is sent to a model."""
    rights = Rights(Viewer(state.user), state.run.conversation)
    rights.expect([], state.actions.values())
    if not rights.sees_subject:
        raise Forbidden(say("problem.record_closed"))
    if not rights.allow_run(state):
        raise Forbidden(say("problem.source_closed"))


class Rights:
    """One person's rights of today over what a conversation holds."""

    def __init__(self, viewer: Viewer, conversation: Conversation) -> None:
        self.viewer, self.conversation = viewer, conversation
        self.is_owner = viewer.user.pk == conversation.owner_id

    def allow(self, basis: Basis) -> bool:
        return not basis or self.viewer.clearance.allows(basis, self._asked, self._replies_to)

    def allow_run(self, state: RunState) -> bool:
        # Why a call did not go through is worded for the owner, and may tell as much as its reply would have.
        refused = [step for step in state.steps if step.went_wrong and "tool" in step.filled and not step.action_id]
        reasons = Basis(reads=frozenset(() if self.is_owner else (_key_of(state, step) for step in refused)))
        return self.sees_subject and self.allow(of_run(state) | reasons)

    def expect(self, states: Iterable[RunState], actions: Iterable[Action]) -> None:
        self.viewer.clearance.expect(map(of_run, states), actions)

    @cached_property
    def sees_subject(self) -> bool:
        if self.conversation.subject is None:
            return True
        basis = of_subject(self.conversation)
        return self.allow(basis) if basis else self.is_owner

    @cached_property
    def _asked(self) -> Action:
        conversation = self.conversation
        asked = Action(agent_id=conversation.agent_id, agent_name=conversation.agent_name, subject=conversation.subject)
        asked.requester = self.viewer.user if self.is_owner else conversation.owner
        return asked

    def _replies_to(self, key: str) -> Sequence[Any]:
        return [self.conversation.subject] if key in of_subject(self.conversation).reads else self._replies[key]

    @cached_property
    def _replies(self) -> dict[str, list[Any]]:
        """Only a tool that screens its reply for each person needs these."""
        found = defaultdict(list)
        for state in states_of(self.conversation):
            for step in state.steps:
                if step.is_live_read:
                    found[_key_of(state, step)].append(step.value)
                for key, reply in _previewed(state, step).items():
                    found[key].append(reply)
        return found


def subject_label(viewer: Viewer, conversation: Conversation) -> str:
    return conversation.subject_label if Rights(viewer, conversation).sees_subject else ""


def _previewed(state: RunState, step: Step) -> dict[str, Any]:
    return {read_key(tool, arguments, state.run.channel): reply for tool, arguments, reply in step.previewed_reads}


def _key_of(state: RunState, step: Step) -> str:
    channel = Channel.PLAYBOOK if state.playbook_of(step) else state.run.channel
    return read_key(step.filled["tool"], step.filled["arguments"], channel)
