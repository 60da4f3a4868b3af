"""What a reviewer's card says, in plain text and under that reviewer's own rights."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.template.defaultfilters import pluralize
from django.utils.text import Truncator

from approvals.console import checked
from approvals.console.details import ActionDetails, Remark
from approvals.console.policy import Cited
from approvals.console.templatetags.outlook import reasons_in_words
from approvals.display.cards import Card
from approvals.display.edits import Edited
from approvals.display.presentation import ActionView, Change
from approvals.models import Status
from approvals.models.actions import WAITING

MOST_PASSAGES = 3
_LONGEST_PASSAGE = 900

Line = tuple[str, str]
"""A label, which may be empty, and its text."""


@dataclass(frozen=True)
class Part:
    heading: str
    lines: list[Line]

    @property
    def length(self) -> int:
        return sum(len(f"{label}: {text}\n") for label, text in self.lines)


def asked(details: ActionDetails) -> str:
    action = details.action
    outside = ", by an outside agent" if action.outside_agent else ""
    return f"{action.requester.display_name} asked · {action.agent_title}, {details.channel}{outside}"


def parts(details: ActionDetails) -> list[Part]:
    """All that a decision rests on, besides the policy. Warnings come first."""
    view, action = details.view, details.action
    says_why = action.status == Status.AWAITING_REVIEW and not view.outlook.outdates_reasons
    records, checks = (details.records, checked.lines(view)) if action.status in WAITING else ([], [])
    found = {
        "Warnings": [("Warning", text) for text in (*view.warnings, *view.outlook.notes.values())],
        "Changed since it was proposed": _changes(view.drift),
        "An earlier request": [(how, other.summary) for how, other in details.links if how in ("Undoes", "Replaces")],
        "In their words": _sentences([action.request_text]),
        "The request": [(each.label, each.text) for each in view.arguments],
        "Edits": _edits(view),
        "Before and after": _changes(view.changes)
        + _sentences(["Not checked against live state."] * view.is_unchecked),
        "Predicted and found" if view.was_read_back else "What had changed": _changes(view.differences),
        "The record when it was proposed": [line for card in records for line in _record(card)],
        "What was checked": [("" if each.holds else "Fails", each.text) for each in checks],
        "Why it needs a person": _sentences(view.reasons if says_why else []),
        "Votes and questions": list(map(_remark, details.remarks)),
    }
    return [Part(heading, lines) for heading, lines in found.items() if lines]


def about_the_policy(details: ActionDetails) -> str:
    action, withheld, more = details.action, details.withheld, len(details.passages) - MOST_PASSAGES
    if not action.passage_ids:
        return "No passage was found."
    return _joined(
        "For you to read. It was not checked." * bool(details.passages),
        "No passage clearly covers this, and these came closest." * (not action.evidence.get("sufficient")),
        f"The console has {more} more." * (more > 0),
        f"Withheld: {withheld} passage{pluralize(withheld)} that you may not read." * bool(withheld),
    )


def excerpt(passage: Cited) -> str:
    """Of a long one, the sentence that the console marks."""
    whole = passage.shown.text
    return whole if len(whole) <= _LONGEST_PASSAGE else Truncator(passage.text.sentence).chars(_LONGEST_PASSAGE)


def source(passage: Cited) -> str:
    shown = passage.shown
    return " › ".join(dict.fromkeys(filter(None, [shown.title or shown.document, shown.section])))


def cautions(passage: Cited) -> str:
    return _joined(
        "This is only a part of the passage." * (excerpt(passage) != passage.shown.text),
        passage.note,
        "Read from a scan, so check figures against the original." * passage.shown.ocr,
        "Parts of this document could not be read." * passage.shown.partly_read,
    )


def standing(details: ActionDetails) -> str:
    """What follows its outcome: why, what it still needs, and whether it can be undone."""
    view = details.view
    reasons = reasons_in_words(view) if details.reasons_explain_outcome else []
    needs = " ".join(each.sentence for each in view.shortages) or view.waiting_for
    voted = "You have approved it." * (details.has_voted and view.action.status == Status.AWAITING_REVIEW)
    return _joined(*reasons, voted, needs, details.tie, _undo(view))


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _sentences(texts: Iterable[str]) -> list[Line]:
    return [("", text) for text in texts if text]


def _changes(changes: Iterable[Change | Edited]) -> list[Line]:
    return [(each.label, f"{each.before} → {each.after}") for each in changes]


def _record(card: Card) -> list[Line]:
    """What the console shows of it without unfolding anything, and a word on the rest."""
    name = " ".join(each.text for each in (card.id, card.status) if each)
    rest = [each.label for some in (card.folded, card.parts, card.tables) for each in some]
    lines = [(card.label, name), *((each.label, each.text) for each in (*card.amounts, *card.fields))]
    return [*lines, *([("In the console", Truncator(", ".join(rest)).chars(200))] if rest else [])]


def _edits(view: ActionView) -> list[Line]:
    lines: list[Line] = []
    for edit in view.edits:
        lines += [(edit.editor.display_name, _said("edited this", edit.reason)), *_changes(edit.changes)]
    return lines


def _remark(remark: Remark) -> Line:
    void = "It no longer counts: they have lost the right." * remark.is_void
    link = f"This account was entered through a link that {remark.link.admin.username} made." if remark.link else ""
    return remark.author.display_name, _joined(_said(remark.verb, remark.text), void, link)


def _said(verb: str, words: str) -> str:
    return f"{verb}, “{words}”" if words else f"{verb}."


def _undo(view: ActionView) -> str:
    if not (view.action.writes and view.action.is_open):
        return ""
    if view.declared_undo is None:
        return "This cannot be undone from here."
    period = f", for {view.undo_period}" if view.undo_period else ""
    return f"This can be undone afterwards{period}."
