"""Asking the planner for a run's next steps."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial

from agentdesk.chat.models import Step, StepStatus
from agentdesk.chat.models.conversations import Attachment as AttachedFile
from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.errors import Forbidden, Refusal
from agentdesk.core.plain import Explained, all_plain
from agentdesk.core.sentences import say
from agentdesk.core.values import clean, clean_text
from agentdesk.planning import planner
from agentdesk.planning.plans import Attachment, Done, OfferedPlaybook, OwnRequest, Plan, Reference, Situation
from agentdesk.planning.specs import AgentOptions
from agentdesk.planning.steps import Answer
from agentdesk.runs import calls, currencies, derivation, knowledge, lease, memory, policies, progress, requests
from agentdesk.runs.playbooks.inputs import picker_sources
from agentdesk.runs.playbooks.starting import usable_playbooks
from agentdesk.runs.run_state import RunState
from approvals.models import Status
from approvals.policy import rights
from approvals.text.basis import Basis
from approvals.text.masking import leaves, scrub
from approvals.text.origins import Origin, Source
from retrieval.search import Results
from retrieval.search.hits import readable_hits

_DRAFT_SECONDS = 0.15
# Whatever the limit, the guided planner can look something up and answer.
_LEAST_STEPS = 4


def plan_more(state: RunState) -> None:
    run = state.run
    if _was_withdrawn_later(state):
        run.plans_again = False
        return
    lease.save(state)
    require_agent(state)
    derivation.require_rights(state)
    recalled = memory.recall(state)
    fetched = (derivation.of_step(state, step) for step in state.steps)
    standing = (each.basis for each in recalled.requests)
    given = Basis.joined([Basis.of(run.basis), recalled.summary_basis, *recalled.bases, *standing, *fetched])
    if state.agent.model_name:
        run.basis = given.stored()
    plan = planner.plan(_situation(state, recalled))
    known = Basis.of(run.basis)  # With the policy text that a model was shown.
    limit = AgentOptions.model_validate(state.agent.options).step_limit
    planned = [step.kind for step in state.children(None)] + [step.do for step in plan.steps]
    if sum(kind != "answer" for kind in planned) > limit or run.round > limit + _LEAST_STEPS:
        cause = f"This stopped at the agent's limit of {limit} steps. Try asking for less at once."
        raise Refusal(Explained(cause, say("problem.too_many_steps")))
    basis = known | plan.read | (_copied(plan, recalled, run.text) if plan.only_copies else given)
    _adopt(state, plan, basis, recalled.requests)


def _was_withdrawn_later(state: RunState) -> bool:
    """The turn that withdrew what this run last waited for has said all there is to say."""
    ended = [step.action for step in state.steps if step.action and step.round == state.run.round]
    last = max(ended, key=lambda action: action.finished_at or action.created_at, default=None)
    if last is None or last.status != Status.CANCELLED:
        return False
    later = Step.objects.filter(run__conversation=state.run.conversation_id, kind="manage")
    return any((step.written["act"], step.written["request"]) == ("withdraw", last.key) for step in later)


def require_agent(state: RunState) -> None:
    conversation = state.run.conversation
    if not rights.may_use_agent(state.user, conversation.agent_id):
        cause = f"You can no longer use the agent {conversation.agent_name}. An admin can grant it."
        raise Forbidden(Explained(cause, say("problem.agent_lost_midway")))


def _copied(plan: Plan, recalled: memory.Recalled, message: str) -> Basis:
    """The earlier turns whose reads supplied one of the plan's values."""
    filled = [step.model_dump(include={"arguments", "inputs"}) for step in plan.steps]
    values = {str(value).casefold() for value in leaves([filled, plan.remember.get("pending", {}).get("arguments")])}
    used = []
    for turn, basis in zip(recalled.turns, recalled.bases, strict=True):
        held = leaves([[[each.arguments, each.result] for each in turn.references], turn.remembered])
        supplied = values & {str(value).casefold() for value in held}
        if any(value not in f"{turn.message} {message}".casefold() for value in supplied):
            used.append(basis)
    return Basis.joined(used)


def _situation(state: RunState, recalled: memory.Recalled) -> Situation:
    run, conversation = state.run, state.run.conversation
    attached = {"message__conversation": conversation, "message__run__created_at__lte": run.created_at}
    files = AttachedFile.objects.filter(**attached).select_related("message") if state.has_attachments else ()
    return Situation(
        user=state.user,
        agent=state.agent,
        message=run.text,
        sent_at=run.created_at,
        run_id=run.pk,
        conversation_id=run.conversation_id,
        subject=conversation.subject,
        chosen=run.chosen,
        attachments=[
            Attachment(name=file.name, text=file.text, is_new=file.message.run_id == run.pk) for file in files
        ],
        turns=recalled.turns,
        memory=recalled.summary,
        requests=recalled.requests,
        playbooks=[
            OfferedPlaybook(
                name=each.name,
                title=each.title,
                description=each.description,
                examples=each.examples,
                inputs=each.inputs,
                pickers=picker_sources(each),
            )
            for each in usable_playbooks(state.user, state.agent)
        ],
        steps=[_done(state, step) for step in state.children(None)],
        remembered=run.remembered,
        rejected=[
            Reference(tool=action.tool_name, arguments=action.arguments, outcome=action.status)
            for action in state.actions.values()
            if action.status in calls.TURNED_DOWN
        ],
        currencies=partial(currencies.if_readable, state),
        policies=partial(policies.policies, state),
        stream=_streamer(state),
    )


def _done(state: RunState, step: Step) -> Done:
    done = replace(memory.done_of(step, state.user), reasoning=decrypt(step.reasoning) if step.reasoning else None)
    if step.kind == "preview" and step.passage_ids:
        hits = readable_hits(state.user, step.passage_ids)
        return replace(done, found=Results(tuple(hits[pk] for pk in step.passage_ids if pk in hits)))
    if step.kind == "search" and step.status == StepStatus.DONE and not step.repeats:
        return replace(done, found=knowledge.results_of(state.user, step))
    return done


def _streamer(state: RunState) -> Callable[[str], None]:
    sent_at = 0.0

    def stream(draft: str) -> None:
        nonlocal sent_at
        if not draft or time.monotonic() - sent_at >= _DRAFT_SECONDS:
            sent_at = time.monotonic()
            lease.show_draft(state, clean_text(draft))

    return stream


def _adopt(state: RunState, plan: Plan, basis: Basis, earlier: Sequence[OwnRequest]) -> None:
    run = state.run
    found = {spec.id: progress.secrets_in(spec) if spec.verbatim else {} for spec in plan.steps}
    hidden = {name: values for name, values in found.items() if values}
    said = {
        "goal": plan.goal or run.goal,
        "candidates": list(plan.candidates) or run.candidates,
        "choices": [asdict(choice) for choice in plan.choices],
        "notices": all_plain([*run.notices, *plan.notices]),
        "remembered": dict(plan.remember) or run.remembered,
    }
    fields = {**scrub(clean(said), hidden), "confidence": min(run.confidence, plan.confidence), "basis": basis.stored()}
    if not any(spec.do == "answer" for spec in plan.steps):
        fields["draft"] = ""
    run.grounding = plan.grounding or ""
    run.round, run.plans_again = run.round + 1, plan.again and bool(plan.steps)
    for name, value in fields.items():
        setattr(run, name, value)
    typed, rows = Origin(Source.USER, "the message"), []
    for spec in plan.steps:
        if isinstance(spec, Answer):  # Words beside a call may repeat its secret.
            spec = spec.model_copy(update={"text": scrub(spec.text, hidden)})
        origins = {name: typed for name, value in found[spec.id].items() if str(value) in run.text}
        origins |= requests.typed_earlier(spec, earlier)
        rows.append(progress.new_step(run, spec, origins=origins, secrets=found[spec.id]))
        rows[-1].detail = clean_text(plan.record) if isinstance(spec, Answer) else ""
    if plan.reasoning is not None:
        rows[0].reasoning = encrypt(plan.reasoning)
    state.add(rows)
    if hidden:
        run.text, state.messages = scrub(run.text, hidden), None
        state.later(lambda: progress.forget_secrets(run, hidden))
    note = {
        "request": run.text,
        "agent": run.conversation.agent_name,
        "candidates": run.candidates[:5],
        "confidence": plan.confidence,
        "steps": [{"id": row.name, "do": row.kind, "tool": row.written.get("tool")} for row in rows],
        "notices": list(plan.notices),
    }
    state.later(lambda: progress.record(run, "run.planned", note))
