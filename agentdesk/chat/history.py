"""Searching one's own conversations, by words, records and file names.

SQL finds the conversations that hold every word somewhere. One is a match only if every word is also in what its owner
may read of it today, so the list is built one conversation at a time, and is never counted.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Func, JSONField, Q, TextField, Value
from django.db.models.functions import Cast

from agentdesk.chat import conversations
from agentdesk.chat.models import Attachment, Conversation, Message, Run, Step
from agentdesk.core.models import User
from agentdesk.core.values import clean_text
from agentdesk.runs import derivation
from agentdesk.runs.playbooks import naming
from agentdesk.runs.turns import TurnView, turns_of
from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.text import wording
from approvals.text.masking import leaves
from connectors.models import Tool
from connectors.names import shown_name

_MOST_WORDS = 8
_BEFORE, _AFTER = 40, 110
_MARKUP = re.compile(r"\\(.)|\*\*|^[>#| -]+| ?\[\d+\]", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    """Some text of a conversation."""

    icon: str
    kind: str
    text: str


@dataclass(frozen=True)
class Reason:
    place: Place
    pieces: list[str]
    """The text around the match. Every second piece is a word that was searched for."""


@dataclass(frozen=True)
class Found:
    conversation: Conversation
    subject_label: str
    reasons: list[Reason]


def search(user: User, query: str, *, before: datetime | None = None) -> Iterator[Found]:
    """Latest first. With no query, all of them."""
    words, viewer = list(dict.fromkeys(clean_text(query).lower().split()))[:_MOST_WORDS], Viewer(user)
    rows = conversations.owned(user).filter(*(_holding(user, word) for word in words))
    rows = rows.filter(updated_at__lt=before) if before else rows
    for conversation in rows.select_related("agent", "owner").iterator(chunk_size=50):
        label = derivation.subject_label(viewer, conversation)
        if (reasons := _reasons(words, _places(conversation, label)) if words else []) is not None:
            yield Found(conversation, label, reasons)


def _holding(user: User, word: str) -> Q:
    runs, in_json = Run.objects.filter(conversation__owner=user), json.dumps(word, ensure_ascii=False)[1:-1]
    steps = Step.objects.filter(run__in=runs).exclude(kind__in=["search", "read"])
    steps = steps.alias(given=_text_of("filled", '$.* ? (@.type() == "object")'), got=_text_of("result"))
    actions = Action.objects.filter(requester=user).alias(given=_text_of("arguments"), said=_text_of("summary"))
    actions = actions.filter(Q(given__icontains=in_json) | Q(said__icontains=in_json))
    holders = [
        Message.objects.filter(conversation__owner=user, text__icontains=word).values("conversation"),
        Attachment.objects.filter(message__conversation__owner=user, name__icontains=word).values(
            "message__conversation"
        ),
        steps.filter(Q(given__icontains=in_json) | Q(got__icontains=in_json)).values("run__conversation"),
        runs.filter(pk__in=actions.values("run_id")).values("conversation"),
    ]
    named = Q(title__icontains=word) | Q(record_title__icontains=word) | Q(subject_label__icontains=word)
    return Q(named, *(Q(pk__in=each) for each in holders), _connector=Q.OR)


def _text_of(column: str, within: str = "$") -> Cast:
    """Its values without their keys. By way of jsonb, which writes accented letters as they are."""
    path = Value(f'strict {within}.** ? (@.type() == "string" || @.type() == "number")')
    values = Func(Cast(column, JSONField()), path, function="jsonb_path_query_array", output_field=JSONField())
    return Cast(values, TextField())


def _reasons(words: Sequence[str], places: Iterator[Place]) -> list[Reason] | None:
    """The first place that has each word. None if a word is in no place."""
    wanted, reasons = set(words), []
    for place in places:
        if held := {word for word in wanted if word in place.text.lower()}:
            reasons.append(Reason(place, _pieces(place.text, held)))
            if not (wanted := wanted - held):
                return reasons
    return None


def _pieces(text: str, words: set[str]) -> list[str]:
    text = " ".join(text.split())
    pattern = re.compile(f"({'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})", re.IGNORECASE)
    first, last = found.span() if (found := pattern.search(text)) else (0, 0)
    start, end = text.rfind(" ", 0, max(0, first - _BEFORE)) + 1, last + _AFTER
    return pattern.split(f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}")


def _places(conversation: Conversation, subject_label: str) -> Iterator[Place]:
    """What its owner may read of it, with what is cheap to tell first."""
    yield Place("crosshair", "About", subject_label)
    for message in conversation.messages.all():
        yield Place("user", "Staff wrote" if message.from_staff else "You wrote", message.text)
    yield Place("pencil", "Name", naming.of_conversation(Viewer(conversation.owner), conversation))
    yield from (Place("paperclip", "File", file.name) for file in conversation.files)
    turns = turns_of(conversation.owner, conversation, list(conversation.runs.all()))
    for turn in turns:
        yield from _records(turn)
    for answer in (answer for turn in turns if not turn.withheld for answer in turn.answers):
        yield Place("message-square", "Answer", _MARKUP.sub(r"\1", answer.text))


def _records(turn: TurnView) -> Iterator[Place]:
    for view in turn.actions:
        yield Place("zap", "Request", view.summary)
        yield from (Place("zap", "Request", f"{each.label}: {each.text}") for each in view.arguments)
        yield from _values("zap", "Request", view.summary, view.raw_arguments)
    for step in [] if turn.withheld else turn.state.steps:
        if (name := step.filled.get("tool") or step.filled.get("playbook")) and not step.action_id:
            given = {**step.filled.get("arguments", step.filled.get("inputs", {})), **step.result.get("edited", {})}
            icon, kind = ("list-checks", "Playbook") if step.kind == "playbook" else ("search", "Lookup")
            yield from _values(*(("square-pen", "Form") if step.is_offer else (icon, kind)), wording.label(name), given)
    for read in (record.step for record in turn.records):
        found = {"given": read.filled["arguments"], "got": read.value}
        yield from _values("search", "Lookup", shown_name(Tool, read.filled["tool"]), found)


def _values(icon: str, kind: str, title: str, values: Mapping[str, Any]) -> Iterator[Place]:
    return (Place(icon, kind, f"{title}: {value}") for value in leaves(values) if value is not None)
