"""A playbook's run is named after its record: by what was filled in, or by the name that a live read gave it.

That name is live state, so it is stored with its basis and shown only to someone who may read it.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.text import Truncator

from agentdesk.chat.models import Conversation, Playbook, Step
from agentdesk.core.expressions import as_text
from agentdesk.runs import derivation
from agentdesk.runs.playbooks import inputs
from agentdesk.runs.run_state import RunState, playbook_named
from approvals.display.presentation import Viewer
from approvals.text.basis import Basis
from approvals.text.naming import record_name
from connectors.names import shown_name


def title(playbook_name: str, record: Mapping[str, Any]) -> str:
    values = [each for value in record.values() for each in (value if isinstance(value, list) else [value])]
    about = " ".join(", ".join(map(as_text, values)).split())
    return Truncator(f"{shown_name(Playbook, playbook_name)}{about and f': {about}'}").chars(120)


def record_of(started: Step) -> dict[str, Any]:
    playbook = playbook_named(started.written["playbook"])
    return inputs.record_of(playbook, (started.filled or started.written)["inputs"]) if playbook else {}


def of_run(state: RunState, started: Step, rights: derivation.Rights) -> str:
    """For someone from whom the run is not withheld."""
    record = record_of(started)
    names = (
        name for step in state.children(started) for name, basis in _names(state, step, record) if rights.allow(basis)
    )
    return title(started.written["playbook"], next(names, record))


def of_conversation(viewer: Viewer, conversation: Conversation) -> str:
    basis = Basis.of(conversation.record_basis)
    may_read = conversation.record_title and derivation.Rights(viewer, conversation).allow(basis)
    return conversation.record_title if may_read else str(conversation)


def note(state: RunState, step: Step) -> None:
    """Give the record's name to a conversation that still has the title which its playbook gave it."""
    conversation, started = state.run.conversation, state.playbook_of(step)
    if started is None or conversation.record_title:
        return
    playbook, record = started.written["playbook"], record_of(started)
    if conversation.title == title(playbook, record) and (found := next(_names(state, step, record), None)):
        conversation.record_title = title(playbook, found[0])
        unchanged = Conversation.objects.filter(pk=conversation.pk, title=conversation.title)
        state.later(lambda: unchanged.update(record_title=conversation.record_title, record_basis=found[1].stored()))


def _reads_of(state: RunState, step: Step) -> Iterator[tuple[str, Mapping[str, Any], Any, Basis]]:
    """The tool, arguments, reply and basis of the step's own read, or of those that the gate made for it."""
    if step.is_live_read:
        yield step.filled["tool"], step.filled["arguments"], step.value, derivation.of_step(state, step)
    for lookup in step.action.lookups if step.action else ():
        if step.action and not lookup["many"] and lookup["calls"]:
            body = step.action.state.get(lookup["name"])
            yield lookup["tool"], lookup["calls"][0], body, Basis(states=frozenset([step.action.key]))


def _names(state: RunState, step: Step, record: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], Basis]]:
    """The record with its name in place of its last id, which is the narrowest."""
    for key, value in list(record.items())[-1:]:
        for _, arguments, body, basis in _reads_of(state, step):
            by = next((name for name, each in arguments.items() if each == value), None)
            if (
                by
                and isinstance(body, dict)
                and not _is_another(body, by, value)
                and (name := record_name(body, only_own=True))
            ):
                yield {**record, key: name}, basis


def _is_another(body: Mapping[str, Any], argument: str, value: Any) -> bool:
    """Such as the latest invoice, found by its customer's id."""
    return argument.lower().endswith("id") and as_text(body.get("id", value)).casefold() != as_text(value).casefold()
