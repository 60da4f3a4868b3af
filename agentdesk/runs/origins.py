"""What a run has seen and what its planner wrote, so that the gate can trace a call's arguments and their text."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from django.urls import reverse
from django.utils import timezone

from agentdesk.chat.models import Attachment, Step, StepStatus
from agentdesk.core import expressions
from agentdesk.core.rows import query
from agentdesk.planning import steps
from agentdesk.planning.specs import AgentOptions
from agentdesk.runs import derivation
from agentdesk.runs.run_state import MESSAGES, RunState, with_actions
from approvals.gate.disclosure.borrowing import Given
from approvals.gate.disclosure.tracing import Authorship
from approvals.gate.provenance import UNSUPPORTED, Result, Seen, Text, computed, is_prose, untrusted
from approvals.models import Channel
from approvals.text.basis import Basis, read_key
from approvals.text.masking import leaves
from approvals.text.origins import Origin, Source
from connectors.finding import tool_named
from retrieval.models import Passage

FROM_THE_PLAYBOOK = Origin(Source.COMPUTED, "the playbook")

_EARLIER_STEPS = 60
_PLAIN_FIELD = re.compile(r"(?:steps|item)(?:\.\w+|\[\d+\])*")
_CUTS_TEXT = re.compile(r"\b(?:split|substring|replace|charAt|trim|int|uint|double)\s*\(")
_NOT_A_RECORDS_FIELD = re.compile(r"(?<![\w.])(?:inputs|steps)\s*\.\s*\w+")
_FREE_TEXT_KINDS = ("search", "read", "extract", "compose")


def history(state: RunState) -> list[Step]:
    """The finished steps of this turn and the ones before it, oldest first."""
    run, earlier = state.run, []
    if not state.is_first:
        rows = Step.objects.filter(run__conversation=run.conversation_id, run__created_at__lt=run.created_at)
        earlier = with_actions(rows.order_by("-pk")[:_EARLIER_STEPS])
    found = [*reversed(earlier), *state.steps]
    done = [step for step in found if not step.repeats and (step.status == StepStatus.DONE or step.is_playbook)]
    return sorted(done, key=lambda step: (step.started_at or run.created_at, step.pk or 0))


def gather(state: RunState) -> Seen:
    """Steps that start together have all seen the same, so this is worked out once for them."""
    with state.lock:
        if "seen" not in state.remembered:
            state.remembered["seen"] = _gather(state)
        seen: Seen = state.remembered["seen"]
        return seen


def _gather(state: RunState) -> Seen:
    run, conversation = state.run, state.run.conversation
    results = [Result(conversation.subject, "the conversation's subject", {})] if conversation.subject else []
    results += [Result(signed, "the customer's account", {})] if (signed := _signed(state)) else []
    files = Attachment.objects.filter(message__conversation=conversation) if state.has_attachments else ()
    passages = [Text(file.text, f"the attachment {file.name}") for file in files]
    if state.messages is None:
        state.messages = query(MESSAGES, [conversation.pk])[0][0] or []
    messages = []
    for text, run_id, from_outside, sent in state.messages:
        day = timezone.localdate(datetime.fromisoformat(sent))
        if from_outside and not run.outside_agent:  # Or it could leave a value there for the person's next turn.
            passages.append(Text(text, "an outside agent's message", day=day))
        else:
            messages.append(Text(text, "the message" if run_id == str(run.pk) else "an earlier message", day=day))
    shown = set(Basis.of(run.basis).passages)
    for step in history(state):
        shown -= set(step.passage_ids if step.kind in _FREE_TEXT_KINDS else ())
        for found in _yield_of(state, step):
            (results.append(found) if isinstance(found, Result) else passages.append(found))
    # A planner is also shown passages that none of these steps fetched.
    for passage in Passage.objects.filter(pk__in=shown).only("text") if shown else ():
        passages.append(Text(passage.text, "a policy passage", passage.get_absolute_url()))
    return Seen(messages, results, passages)


def _signed(state: RunState) -> Mapping[str, Any]:
    """What the company's own site has said of a customer."""
    return state.user.attributes if state.user.is_customer else {}


def known_origins(state: RunState, step: Step) -> dict[str, Origin]:
    """A playbook's expressions are an admin's, so what they make of trusted values needs no tracing."""
    known = {name: Origin(**origin) for name, origin in step.origins.items()}
    if (playbook := state.playbook_of(step)) is None:
        return known
    for name, shape in step.written.get("arguments", {}).items():
        sources = [] if step.spec.verbatim else expressions.sources(shape)
        if (isinstance(shape, str) and _PLAIN_FIELD.fullmatch(shape)) or _is_tainted(state, step, sources):
            continue
        given = playbook.origins.get(shape.removeprefix("inputs.")) if str(shape).startswith("inputs.") else None
        known[name] = Origin(**given) if given else FROM_THE_PLAYBOOK
    return known


def _yield_of(state: RunState, step: Step) -> list[Result | Text]:
    if step.kind == "search":
        return [
            Text(passage["text"], passage["document"], reverse("retrieval:passage", args=[pk]) + "#cited")
            for pk, passage in zip(step.passage_ids, step.value["passages"], strict=True)
        ]
    if step.kind == "preview":  # The rest of it only repeats the planner's own arguments.
        return [Result(reply, tool, arguments) for tool, arguments, reply in step.previewed_reads]
    if step.kind in _FREE_TEXT_KINDS:
        return [untrusted(step.value, step.filled.get("document") or f"the step “{step.title}”")]
    if step.is_playbook:
        inputs = step.filled.get("inputs", {})
        trusted = {name: value for name, value in inputs.items() if _is_trusted(step, name)}
        doubted = [name for name in inputs.keys() - trusted.keys() if name in step.origins]
        return [
            Result(trusted, "the playbook's inputs", {}, computed=True),
            *(untrusted({name: inputs[name]}, step.origins[name]["where"] or name) for name in doubted),
        ]
    in_playbook = step.run_id == state.run.pk and state.playbook_of(step) is not None
    vouched = in_playbook and not _is_tainted(state, step, _data_sources(step))
    if isinstance(step.spec, steps.Compute):
        where = f"the step “{step.title}”"
        if vouched:
            return [Result(step.value, where, {}, computed=True)]
        if step.run_id == state.run.pk and _is_tainted(state, step, _data_sources(step)):
            return [untrusted(step.value, where)]
        return [computed(step.value, step.spec.value, where=where)]
    if step.kind in ("call", "form"):
        value = step.action.result if step.action else step.value
        inputs, tool = {} if vouched or step.kind == "form" else _unsettled(step), tool_named(step.filled["tool"])
        return [Result(value, step.filled["tool"], inputs, schema=tool.parameters if tool else {})]
    return []


def _unsettled(step: Step) -> Mapping[str, Any]:
    """A call's arguments, less those that the gate has traced already, such as one that a check pinned."""
    if step.action is None:
        return dict(step.filled["arguments"])
    settled = {name for name, origin in step.action.origins.items() if origin["source"] not in UNSUPPORTED}
    return {name: value for name, value in step.action.arguments.items() if name not in settled}


def _is_tainted(state: RunState, step: Step, sources: list[str]) -> bool:
    """Whether these expressions draw on a document, a webhook's body, or anything worked out from those."""
    playbook, peers = state.playbook_of(step), state.peers(step)
    if any("item" in expressions.variables(source) for source in sources):
        sources = [*sources, state.written_as(step).spec.for_each or "null"]
    for source in sources:
        if _picks_from_free_text(source):
            return True
        if playbook and "inputs" in expressions.variables(source):
            named = expressions.fields(source, "inputs") or playbook.origins
            if not all(_is_trusted(playbook, name) for name in named if name in playbook.origins):
                return True
        for peer in (peers[name] for name in expressions.fields(source, "steps") if name in peers):
            if peer.kind in _FREE_TEXT_KINDS or (peer.pk < step.pk and _is_tainted(state, peer, _data_sources(peer))):
                return True
    return False


def _picks_from_free_text(source: str) -> bool:
    """The admin wrote the expression, but whoever wrote the ticket chose the value."""
    fields = re.findall(r"""(?:\.\s*|\[\s*['"])(\w+)""", _NOT_A_RECORDS_FIELD.sub("_", source))
    return bool(_CUTS_TEXT.search(source)) and any(map(is_prose, fields))


def _data_sources(step: Step) -> list[str]:
    return [source for source in step.spec.sources() if source != step.spec.when]


def _is_trusted(playbook: Step, name: str) -> bool:
    return playbook.origins.get(name, {}).get("source", Source.NONE) not in (Source.DOCUMENT, Source.NONE)


# What these give is the other side's answer, and no longer the words that they were asked with.
_FETCHING = ("search", "read", "call", "ask")


def authorship_of(state: RunState, step: Step, arguments: Mapping[str, Any], seen: Seen) -> Authorship:
    if state.playbook_of(step):
        shapes = {} if step.spec.verbatim else step.written["arguments"]
        written = {name: list(_inputs_in(state, step, expressions.sources(shape))) for name, shape in shapes.items()}
    else:
        written = {name: value for name, value in arguments.items() if name not in step.origins}
    others = [each for each in state.children(None) if each.kind == "call" and each.pk != step.pk]
    known = [state.user.username, *map(str, leaves(_signed(state)))]
    return Authorship(
        written=written,
        own_words=[*(message.text for message in seen.messages), *known, state.agent.instructions],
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
    policy = set(had.passages)  # What no step fetched, a model was shown with its tools or in a preview.
    for earlier in derivation.states_of(conversation) if had else ():
        for step in earlier.steps:
            yield from (each for each in _fetched_by(earlier, step) if each.basis and had.covers(each.basis))
            policy -= set(step.passage_ids if step.kind in ("search", "read") else ())
    for pk, text in Passage.objects.filter(pk__in=policy).values_list("pk", "text"):
        yield Given(text, Basis(passages=frozenset([pk])))


def _fetched_by(state: RunState, step: Step) -> Iterator[Given]:
    if step.repeats or (step.status != StepStatus.DONE and not step.action):
        return
    if step.kind == "search":
        for pk, passage in zip(step.passage_ids, step.value["passages"], strict=True):
            yield Given(passage["text"], Basis(passages=frozenset([pk])))
    elif step.kind == "read":
        yield Given(step.value, derivation.of_step(state, step))
    elif step.kind == "preview":
        for tool, arguments, reply in step.previewed_reads:
            yield Given(reply, Basis(reads=frozenset([read_key(tool, arguments, state.run.channel)])), tool, arguments)
    elif step.kind == "call":
        basis = derivation.of_step(state, step)
        sent = step.filled["arguments"] if step.status == StepStatus.DONE else {}
        yield Given([step.value, [step.detail, step.cause] if basis.states else None], basis, step.filled["tool"], sent)
