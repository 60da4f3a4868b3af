"""Audit events in words."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from agentdesk.traces.fields import Field, fields_of
from agentdesk.traces.visibility import Seen
from approvals.display.cards import Card, card_of
from approvals.display.presentation import OUTCOMES
from approvals.models import Channel, Outcome
from approvals.text import wording
from connectors import amounts
from connectors.names import name_today

_TITLES = {
    "read": "Live read",
    "preview": "Previewed, not proposed",
    "action.proposed": "Through the gate",
    "action.approved": "Cleared to run",
    "action.executing": "Re-checked and sent",
    "action.attempted": "Sent again",
    "action.replied": "The target replied",
    "action.doubted": "The record contradicts the reply",
    "action.waiting": "Waiting",
    "action.asked": "Question",
    "action.answered": "Answer",
    "action.undo_asked": "Asked for an undo",
    "action.lacks_reviewers": "Too few people can approve it",
    "action.stale": "Stopped as stale",
    "action.unknown": "Outcome unknown",
    "case.saved": "Saved as a policy case",
    "run.planned": "Routed and planned",
    "run.searched": "Searched the documents",
    "run.read": "Read a document",
    "run.answered": "Answered",
}
# By kind, or else by its first or last word.
_ICONS = {
    "read": "eye",
    "preview": "scan-eye",
    "case.saved": "flask-conical",
    "action.proposed": "shield-check",
    "action.approved": "badge-check",
    "action.executing": "send",
    "action.attempted": "repeat",
    "action.replied": "reply",
    "action.asked": "message-circle-question-mark",
    "action.answered": "message-circle",
    "action.waiting": "hourglass",
    "action.reminded": "bell",
    "action.escalated": "chevrons-up",
    "action.superseded": "pencil",
    "action.expired": "timer-off",
    "action.stale": "history",
    "action.unknown": "circle-question-mark",
    "run.planned": "route",
    "run.searched": "search",
    "run.read": "book-open",
    "run.handed_over": "headset",
    **dict.fromkeys(("rolled_back", "undo_asked", "undone"), "undo-2"),
    "user.signed_in": "log-in",
    "exported": "download",
    **dict.fromkeys(("succeeded", "finished"), "check"),
    **dict.fromkeys(("failed", "step_failed", "denied", "rejected"), "x"),
    **dict.fromkeys(("doubted", "flagged", "incident"), "triangle-alert"),
    **dict.fromkeys(("document", "collection", "source", "golden_question"), "file-text"),
    **dict.fromkeys(("rule", "limit"), "scale"),
    **dict.fromkeys(("user", "group"), "user"),
    **dict.fromkeys(("tool", "connector"), "plug"),
    **dict.fromkeys(("undo_asked", "being_undone", "undone", "not_undone", "undone_but_not_verified"), "undo-2"),
    "lacks_reviewers": "user-round-x",
    "cancelled": "ban",
    "run": "message-square",
    "token": "key-round",
    "agent": "bot",
    "playbook": "list-checks",
}
# What the restricted part of an event is, where it is the point of the event.
_EXCHANGES = {
    "read": ("result", "What came back"),
    "action.executing": ("request", "What was sent"),
    "action.attempted": ("request", "What was sent"),
    "action.replied": ("reply", "What came back"),
}
# Shown in another way, or of use only in the raw form.
_NOT_LISTED = {"digest", "tool", "from", "reasons", "passage_ids", "origins", "rule_versions", "restricted"}
_NOT_LISTED |= {"verdict", "is_confirmation", "late", "steps", "undoes", "replaces", "by"}
_USUAL = [("attempt", 1), ("outside_agent", False)]
_WORDS: dict[str, dict[str, Any]] = {"channel": dict(Channel.choices), "outcome": dict(Outcome.choices)}
_QUOTED = ("request", "comment", "text")
_DOUBTS = {"accepted", "contested", "unverified", "readback"}
_GISTS = ("request", "comment", "text", "name", "reason", "error", "warning", "collection")


@dataclass(frozen=True)
class Exchange:
    title: str
    fields: list[Field]
    card: Card | None = None
    """In place of the fields, for a record that was read."""


@dataclass(frozen=True)
class Told:
    seen: Seen

    @property
    def title(self) -> str:
        kind, payload = self.seen.event.kind, self.seen.payload
        if kind == "action.voted" and payload:
            words = ("Confirmed", "Declined") if payload["is_confirmation"] else ("Voted to approve", "Voted to reject")
            return words[payload["verdict"] != "approve"]
        if kind == "action.replied" and payload and not payload["status"] and payload["error"]:
            return "No reply"
        if kind == "action.succeeded" and payload.keys() & _DOUBTS:
            return "Closed, not verified"
        return title_of(kind)

    @property
    def icon(self) -> str:
        kind = self.seen.event.kind
        if kind == "action.voted":
            return "thumbs-down" if self.seen.payload.get("verdict") == "reject" else "thumbs-up"
        names = (kind, kind.rpartition(".")[2], kind.partition(".")[0])
        return next((_ICONS[name] for name in names if name in _ICONS), "activity")

    @property
    def status(self) -> str:
        """What the gate made of a call."""
        is_a_call = self.seen.event.kind in ("read", "preview", "action.proposed")
        return str(self.seen.payload.get("status", "")) if is_a_call else ""

    @property
    def tone(self) -> str:
        if self.seen.payload.keys() & _DOUBTS:
            return "warning"
        if self.seen.event.kind == "action.voted" and self.seen.payload:
            return "success" if self.seen.payload["verdict"] == "approve" else "danger"
        return OUTCOMES.get(self.status or self.seen.event.kind.rpartition(".")[2], ("", ""))[0]

    @property
    def subject(self) -> str:
        payload = self.seen.payload
        if self.seen.action:
            return self.seen.action.summary
        if isinstance(payload.get("arguments"), dict) and payload.get("tool"):
            return wording.past_summary(name_today("tool", payload["tool"], self.seen.event.at), payload["arguments"])
        if self.seen.event.kind.endswith(".renamed") and payload:
            return f"{payload['before']['name']} to {payload['name']}"
        gist = next((payload[key] for key in _GISTS if payload.get(key) and isinstance(payload[key], str)), "")
        return wording.label(gist) if self.seen.event.kind.startswith(("tool.", "playbook.")) else gist

    @property
    def quotes(self) -> list[str]:
        """A person's own words."""
        return [words for key in _QUOTED if isinstance(words := self.seen.payload.get(key), str) and words]

    @property
    def reasons(self) -> list[str]:
        return list(self.seen.payload.get("reasons") or [])

    @property
    def fields(self) -> list[Field]:
        payload = {key: value for key, value in self.seen.payload.items() if key not in _NOT_LISTED}
        payload = {key: value for key, value in payload.items() if key not in _QUOTED or value not in self.quotes}
        if self.status:
            del payload["status"]
        payload = {key: value for key, value in payload.items() if (key, value) not in _USUAL}
        if self.seen.event.run_id and self.seen.event.kind not in ("run.started", "action.proposed"):
            payload = {key: value for key, value in payload.items() if key not in ("agent", "channel", "outside_agent")}
        if isinstance(status := payload.get("status"), str):
            payload["status"] = wording.label(status)
        payload |= {key: words[value] for key, words in _WORDS.items() if (value := str(payload.get(key))) in words}
        arguments = payload.pop("arguments") if isinstance(payload.get("arguments"), dict) else {}
        return [*fields_of(arguments, self._currency), *fields_of(payload, self._currency)]

    @property
    def _currency(self) -> str:
        if self.seen.action:
            return self.seen.action.currency
        tool, arguments = self.seen.payload.get("tool"), self.seen.payload.get("arguments")
        if isinstance(tool, str) and isinstance(arguments, dict):
            return amounts.currency_of(
                wording.parameters_for(name_today("tool", tool, self.seen.event.at), arguments), arguments
            )
        return ""

    @property
    def exchange(self) -> Exchange | None:
        if self.seen.event.kind not in _EXCHANGES:
            return None
        key, title = _EXCHANGES[self.seen.event.kind]
        value = self._restricted.get(key)
        if key == "result" and value:
            return Exchange(title, [], card_of("", value, value, self._currency))
        whole: dict[str, Any] = dict(value) if isinstance(value, dict) else {key: value}
        # An HTTP request reads best as where it went, then what it held.
        parts = [whole.pop(name) for name in ("body", "headers") if isinstance(whole.get(name), dict)]
        return Exchange(title, [field for part in (whole, *parts) for field in fields_of(part, self._currency)])

    @property
    def state(self) -> list[Field]:
        shown = _EXCHANGES.get(self.seen.event.kind, ("",))[0]
        return fields_of({key: value for key, value in self._restricted.items() if key != shown}, self._currency)

    @property
    def _restricted(self) -> dict[str, Any]:
        state = self.seen.payload.get("restricted")
        return state if isinstance(state, dict) else {}


def title_of(kind: str) -> str:
    return _TITLES.get(kind) or wording.label(kind.removeprefix("action."))


def in_words(length: timedelta | float) -> str:
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min"), (1, "s")):
        if seconds >= size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds * 1000:.0f} ms"


def as_cost(dollars: float) -> str:
    """A model call often costs less than a cent."""
    return f"${dollars:.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"
