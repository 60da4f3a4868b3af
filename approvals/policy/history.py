"""Counting the actions that came before a call, for `times_done` and `times_requested`."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from django.db import connection

from agentdesk.core.expressions.history_calls import ENOUGH, Question
from agentdesk.core.locks import lock
from agentdesk.core.specs import duration
from approvals.models import Action
from approvals.models.actions import OPEN, UNSENT

Answers = dict[str, dict[str, Any]]
"""By a question's key: its `count`, whether that `stopped` early, and the ids of up to ENOUGH of those `actions`."""

NOT_BORNE_OUT = ("readback", "accepted", "contested")
"""The warnings that keep a success from being done."""
MAY_HAVE_HAPPENED = ("late_reply", "unverified")
"""The warnings that keep a failure counted as requested."""
ASKER = (
    *("id", "created_at", "tool_name", "requester_id", "conversation_id", "undoes_id", "replaces_id"),
    *("records", "own_records", "record_places"),
)
"""All that is read of the action which asks."""

_EVER, _NEVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)

# An undo through the same tool only takes an action back, so it is not that tool's work done once more.
_CANDIDATES = """
    FROM approvals_action a WHERE effect <> 'deny' AND risk <> 'read' AND tool_name = ANY(%(tools)s::varchar[])
    AND id <> %(id)s AND created_at < %(until)s AND (finished_at IS NULL OR finished_at > %(since)s)
    AND (undoes_id IS NULL OR tool_name <> (SELECT tool_name FROM approvals_action WHERE id = a.undoes_id))
"""
_OF_ITS_UNDOS = "(SELECT {} FROM approvals_action WHERE undoes_id = a.id)"
_FIRST_PASS = "(SELECT min(id) FROM approvals_gatepass WHERE action_id = {})"
_COUNTED = {
    "times_done": f"""
        status = 'succeeded' AND finished_at < %(until)s AND NOT warnings ?| '{{{",".join(NOT_BORNE_OUT)}}}'
        AND (undo_status = '' OR id = %(undoes)s::uuid OR {_OF_ITS_UNDOS.format("min(created_at)")} >= %(until)s)
    """,
    # Of those that still wait, only the ones that the gate ruled on before this one stand in its way.
    "times_requested": f"""
        CASE WHEN id = %(undoes)s::uuid AND tool_name = %(tool)s THEN false
        WHEN status = ANY('{{{",".join(UNSENT)}}}') THEN binding <> '{{}}' AND id IS DISTINCT FROM %(replaces)s::uuid
            AND coalesce({_FIRST_PASS.format("a.id")} < {_FIRST_PASS.format("%(id)s")}, true)
        WHEN status = ANY('{{{",".join(OPEN)}}}') OR finished_at >= %(until)s THEN true
        ELSE (status = 'succeeded' OR warnings ?| '{{{",".join(MAY_HAVE_HAPPENED)}}}')
            AND (undo_status <> 'undone' OR {_OF_ITS_UNDOS.format("max(finished_at)")} >= %(until)s)
        END
    """,
}
_IN_SCOPE = {
    "user": "requester_id = %(user)s",
    "conversation": "conversation_id = %(conversation)s::uuid",
    # What one of the two is about is among the other's records, and no place, such as a shop, tells the two apart.
    "record": """
        (records && %(own)s::varchar[] OR own_records && %(held)s::varchar[]) AND (record_places = '{}' OR EXISTS (
            SELECT FROM unnest(records) record
            WHERE (record = ANY(%(own)s::varchar[]) OR record = ANY(own_records) AND record = ANY(%(held)s::varchar[]))
            AND NOT EXISTS (
                SELECT FROM jsonb_each(record_places -> record) place WHERE NOT
                %(places)s::jsonb -> record -> place.key ?| ARRAY(SELECT jsonb_array_elements_text(place.value))
            )
        ))
    """,
}


def answers(asked: Iterable[Question], action: Action, now: datetime, *, until: datetime = _NEVER) -> Answers:
    """Windows reach back from `now`. With `until`, each action counts by how it stood at that time."""
    found = {}
    for question in asked:
        rows, values = statement(question, action, now, until)
        some = sorted(_rows(f"SELECT created_at, id {rows} LIMIT {ENOUGH}", values), reverse=True)
        count = len(some)
        if count == ENOUGH < question.stops_at:
            [(count,)] = _rows(f"SELECT count(*) FROM (SELECT {rows} LIMIT {question.stops_at}) counted", values)
        actions = [str(pk) for _, pk in some]
        found[question.key] = {"count": count, "stopped": count == question.stops_at, "actions": actions}
    return found


def statement(question: Question, action: Action, now: datetime, until: datetime = _NEVER) -> tuple[str, Any]:
    """The FROM and WHERE that find the actions which count, and their values."""
    conditions = [_COUNTED[question.function], *(_IN_SCOPE[scope] for scope in question.scopes)]
    return " AND ".join([_CANDIDATES, *conditions]), {
        "tools": list(question.tools),
        "since": now - duration(question.window) if question.window else _EVER,
        "until": until,
        "id": action.pk,
        "tool": action.tool_name,
        "undoes": action.undoes_id,
        "replaces": action.replaces_id,
        "user": action.requester_id,
        "conversation": action.conversation_id,
        "own": action.own_records,
        "held": action.records,
        "places": json.dumps(action.record_places),
    }


def _rows(text: str, values: Any) -> list[Any]:
    """Never prepared: the best index depends on whose history it is, and one person or record may have most of it."""
    with connection.cursor() as cursor:
        cursor.execute(text, values)
        return list(cursor.fetchall())


def wait_for_turn(action: Action) -> None:
    """Two calls that could count each other share their requester or a record. Take this before a limit's lock."""
    lock(f"history {each}" for each in [action.requester_id, *action.records])
