"""Waking, claiming, saving and letting go of a run. A worker that lost its lease can save nothing.

`due_at` asks a worker to look at a run, and the Celery message only makes that quick. The worker then keeps the run in
memory, and saves what has changed in one transaction before anything outside happens.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.conf import settings

from agentdesk.chat.models import Conversation, Run, RunStatus
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import access, audit, interruptions, leases, live, outside, snapshot, work
from agentdesk.core.rows import build, columns, insert, query, update
from agentdesk.runs.run_state import MESSAGES, RunState, Unsaved
from approvals.gate.events import ActionEvent
from approvals.models import Status
from approvals.policy import rights

JOB = "chat.advance"

_WAKE = "UPDATE chat_run SET due_at = statement_timestamp() WHERE id = %s"
_WAKE_IF_UNDER_WAY = f"{_WAKE} AND status IN ('running', 'waiting') AND NOT held RETURNING id"
_UNCLAIMED = """
    SELECT id FROM chat_run WHERE due_at < statement_timestamp() - interval '1s' AND NOT held
    AND NOT EXISTS (SELECT FROM core_lease WHERE kind = 'chat.run' AND key = id::text) ORDER BY due_at LIMIT %s
"""
_CLAIM = f"""
    WITH wanted AS (
        SELECT FROM chat_run WHERE id = %(id)s AND NOT held
        AND (due_at IS NOT NULL OR EXISTS (SELECT FROM core_lease WHERE kind = %(kind)s AND key = %(key)s))
        FOR NO KEY UPDATE
    ), taken AS ({leases.TAKE})
    UPDATE chat_run SET due_at = NULL, status = CASE status WHEN 'waiting' THEN 'running' ELSE status END
    FROM taken, chat_conversation WHERE chat_run.id = %(id)s AND chat_conversation.id = conversation_id
    RETURNING generation, takeovers, ({MESSAGES.replace("%s", "chat_conversation.id")}), (
        SELECT bool_or(earlier.status = 'running' AND NOT earlier.held) FROM chat_run earlier
        WHERE earlier.conversation_id = chat_conversation.id AND earlier.created_at < chat_run.created_at
    ), EXISTS (
        SELECT FROM chat_attachment JOIN chat_message message ON message.id = message_id
        WHERE message.conversation_id = chat_conversation.id
    ), {columns(Conversation)}, {columns(Run)}
"""
# Only the worker that has a run sets these.
_PLAIN = ("status", "round", "plans_again", "goal", "confidence", "grounding", "draft", "error", "finished_at")
_JSON = ("candidates", "choices", "notices", "remembered", "basis")
_UNFINISHED = "id = %(id)s AND status IN ('running', 'waiting')"
_FENCE = f"""
    WITH wanted AS (
        UPDATE chat_run SET {", ".join(f"{name} = %({name})s" for name in _PLAIN + _JSON)}
        WHERE {_UNFINISHED} RETURNING id
    ) {leases.KEEP}
"""
_OUR_LEASE = "kind = %(kind)s AND key = %(key)s AND token = %(token)s"
_IS_OURS = f"SELECT id FROM chat_run WHERE {_UNFINISHED} AND EXISTS (SELECT FROM core_lease WHERE {_OUR_LEASE})"
# A draft is no progress, so it leaves the count of lost workers alone.
_DRAFT = f"""
    WITH wanted AS (SELECT FROM chat_run WHERE {_UNFINISHED} FOR NO KEY UPDATE), kept AS (
        SELECT FROM core_lease, wanted WHERE {_OUR_LEASE} FOR SHARE OF core_lease
    )
    UPDATE chat_run SET draft = %(draft)s, basis = %(basis)s FROM kept WHERE id = %(id)s
"""
# Whatever happened while the worker was busy has set `due_at` again, and then the run does not wait.
_RELEASE = f"""
    WITH wanted AS (SELECT FROM chat_run WHERE id = %(id)s FOR NO KEY UPDATE), dropped AS ({leases.DROP})
    UPDATE chat_run run SET due_at = coalesce(due_at, look_at),
        status = CASE WHEN status = 'running' AND round > 0 AND coalesce(due_at, look_at) IS NULL
            THEN 'waiting' ELSE status END
    FROM dropped, (SELECT %(look_at)s::timestamptz AS look_at) given WHERE id = %(id)s
    RETURNING status, due_at IS DISTINCT FROM look_at, (
        SELECT id FROM chat_run WHERE conversation_id = run.conversation_id AND round = 0 AND status = 'running'
        AND (run.round > 0 OR run.status <> 'running') ORDER BY created_at LIMIT 1
    )
"""


def wake(run_id: UUID) -> None:
    query(_WAKE, [run_id])
    send(run_id)


def send(run_id: UUID) -> None:
    work.wake(JOB, work.Queue.PLANNING, str(run_id))


def wake_for_action(event: ActionEvent) -> None:
    action = event.action
    if action.run_id and outside.is_marked() and event.actor and event.actor.pk == action.requester_id:
        # What it does to one of a run's actions decides what the run does next, such as rolling back.
        Run.objects.filter(pk=action.run_id, status__in=UNFINISHED, outside_agent=False).update(outside_agent=True)
    moves_the_run = event.kind == action.status and (not action.is_open or action.status == Status.UNKNOWN)
    if action.run_id and moves_the_run and query(_WAKE_IF_UNDER_WAY, [action.run_id]):
        send(action.run_id)


def sweep() -> None:
    """Find the runs whose worker died, which must not stand behind a backlog, and those whose message was lost."""
    unclaimed = [pk for (pk,) in query(_UNCLAIMED, [work.MOST_WAITING])]
    work.wake_again(JOB, work.Queue.PLANNING, [*leases.lapsed(Run), *unclaimed])


def claim(run_id: UUID | str) -> RunState | None:
    ticket = leases.Ticket(Run, UUID(str(run_id)), settings.RUN_LEASE_SECONDS)
    for generation, takeovers, messages, is_behind, has_attachments, *found in query(_CLAIM, ticket.values):
        snapshot.notice(generation)
        run, ticket.takeovers = build(Run, found), takeovers
        run.conversation = build(Conversation, found[: -len(Run._meta.concrete_fields)])
        state = RunState(_with_parties(run), None if run.round else [])
        state.ticket = ticket
        if not any(step.kind == "ask" for step in state.steps):  # A reply may have come while the claim waited.
            state.messages, state.has_attachments = messages or [], has_attachments
        state.is_first, state.is_behind = is_behind is None, bool(is_behind)
        return state
    return None


def save(state: RunState) -> None:
    """Write what has changed, if anything has. Raises LeaseLost if the run was stopped or is no longer ours."""
    with state.lock:
        if state.unsaved:
            with audit.atomic():
                _write(state)


def release(state: RunState, *, look_at: datetime | None = None) -> None:
    """Save, let go, and pass on the wake-up of this run or of the message that is queued behind it."""
    run = state.run
    with audit.atomic():
        if was_changed := bool(state.unsaved):
            _write(state)
        for status, was_woken, following in query(_RELEASE, {**state.ticket.values, "look_at": look_at}):
            if was_woken:
                send(run.pk)
            elif status == RunStatus.WAITING and not was_changed:
                live.announce("chat", user_id=run.conversation.owner_id)
            if following:
                send(following)


def show_draft(state: RunState, draft: str) -> None:
    """With what the model was given, since a draft shows before its plan is stored."""
    run = state.run
    if draft != run.draft:
        run.draft = draft
        query(_DRAFT, {**state.ticket.values, "draft": draft, "basis": json.dumps(run.basis)})
        live.announce("draft", user_id=run.conversation.owner_id)


@contextmanager
def heartbeat(state: RunState) -> Iterator[None]:
    """Keep the lease, and interrupt any long wait inside once the run is stopped or no longer ours."""

    def look() -> None:
        if not query(_IS_OURS, state.ticket.values):
            raise leases.LeaseLost

    with state.ticket.renewing(), interruptions.watching(look):
        yield


def _write(state: RunState) -> None:
    run = state.run
    fields = {name: getattr(run, name) for name in _PLAIN} | {name: json.dumps(getattr(run, name)) for name in _JSON}
    if not state.ticket.keep(_FENCE, **fields):
        raise leases.LeaseLost  # With the changes still unsaved, so that every other thread's save raises too.
    unsaved, state.unsaved = state.unsaved, Unsaved()
    _with_parties(run)
    for step, names in unsaved.changed.values():
        if step.pk:
            update(step, **{name: getattr(step, name) for name in sorted(names)})
    if unsaved.new:
        state.never_tried.update(insert(step).pk for step in unsaved.new)
        state.arrange()
    for write in unsaved.writes:
        write()
    live.announce("chat", user_id=run.conversation.owner_id)


def _with_parties(run: Run) -> Run:
    conversation = run.conversation
    conversation.owner = access.person(conversation.owner_id) or conversation.owner
    conversation.agent = rights.agent_by_id(conversation.agent_id)
    return run
