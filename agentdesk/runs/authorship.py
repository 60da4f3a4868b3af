"""What a planner wrote into a call and what it had read by then, so that the gate can tell what the call carries."""

from collections.abc import Iterator, Mapping
from typing import Any

from agentdesk.chat.models import Attachment, Step, StepStatus
from agentdesk.core import expressions
from agentdesk.planning.specs import AgentOptions
from agentdesk.runs import derivation
from agentdesk.runs.run_state import RunState
from approvals.gate.disclosure.borrowing import Given
from approvals.gate.disclosure.tracing import Authorship
from approvals.gate.provenance import Seen
from approvals.models import Channel
from approvals.text.basis import Basis

# What these give is the other side's answer, and no longer the words that they were asked with.
_FETCHING = ("search", "read", "call", "ask")


def of(state: RunState, step: Step, arguments: Mapping[str, Any], seen: Seen) -> Authorship:
    if state.playbook_of(step):
        shapes = {} if step.spec.verbatim else step.written["arguments"]
        written = {name: list(_inputs_in(state, step, expressions.sources(shape))) for name, shape in shapes.items()}
    else:
        written = {name: value for name, value in arguments.items() if name not in step.origins}
    others = [each for each in state.children(None) if each.kind == "call" and each.pk != step.pk]
    return Authorship(
        written=written,
        own_words=[*(message.text for message in seen.messages), state.user.username, state.agent.instructions],
        given=lambda: list(_given(state, step)),
        alongside=[(each.filled or each.written)["arguments"] for each in others if each.filled or each.spec.verbatim],
    )


def _inputs_in(state: RunState, step: Step, sources: list[str]) -> Iterator[Any]:
    """The inputs that reach these expressions of a playbook, where no person gave them."""
    playbook, peers = state.playbook_of(step), state.peers(step)
    if playbook is None or (state.run.channel == Channel.PLAYBOOK and not state.run.outside_agent):
        return
    if any("item" in expressions.variables(source) for source in sources):
        sources = [*sources, state.written_as(step).spec.for_each or "null"]
    for source in sources:
        if "inputs" in expressions.variables(source):
            given = playbook.written["inputs"]
            named = expressions.fields(source, "inputs") or given
            yield from (playbook.filled["inputs"][name] for name in named if name in given)
        for peer in (peers[name] for name in expressions.fields(source, "steps") if name in peers):
            if peer.kind not in _FETCHING and peer.pk < step.pk:
                yield from _inputs_in(state, peer, [each for each in peer.spec.sources() if each != peer.spec.when])


def _given(state: RunState, call: Step) -> Iterator[Given]:
    conversation = state.run.conversation
    # An expression can take what the planner never saw. In a playbook that is the admin's doing.
    takes_results = not call.spec.verbatim and not state.playbook_of(call)
    had = derivation.of_run(state) if takes_results else Basis.of(state.run.basis)
    for text in Attachment.objects.filter(message__conversation=conversation).values_list("text", flat=True):
        yield Given(text)
    if subject := AgentOptions.model_validate(state.agent.options).subject:
        yield Given(conversation.subject, derivation.of_subject(conversation), subject.tool)
    for earlier in derivation.states_of(conversation) if had else ():
        for step in earlier.steps:
            yield from (each for each in _fetched_by(earlier, step) if each.basis and had.covers(each.basis))


def _fetched_by(state: RunState, step: Step) -> Iterator[Given]:
    if step.repeats or (step.status != StepStatus.DONE and not step.action):
        return
    if step.kind == "search":
        for pk, passage in zip(step.passage_ids, step.value["passages"], strict=True):
            yield Given(passage["text"], Basis(passages=frozenset([pk])))
    elif step.kind == "read":
        yield Given(step.value, derivation.of_step(state, step))
    elif step.kind == "call":
        basis = derivation.of_step(state, step)
        sent = step.filled["arguments"] if step.status == StepStatus.DONE else {}
        yield Given([step.value, step.detail if basis.states else None], basis, step.filled["tool"], sent)
