"""The policy on a review, as one viewer may read it: the cited passages, and how the policy has changed since."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from approvals.display.presentation import ActionView
from approvals.gate.evidence import PolicyChange
from retrieval import citations


@dataclass(frozen=True)
class Difference:
    kind: str
    shown: citations.Shown
    """The passage of today, or else the one that was removed."""
    text: str


@dataclass(frozen=True)
class PolicyDrift:
    differences: list[Difference]
    withheld: int
    stops: bool


def drift_for(view: ActionView, changes: Sequence[PolicyChange]) -> PolicyDrift | None:
    if not changes:
        return None
    ids = [pk for each in changes for pk in (each.old_id, each.new_id) if pk]
    shown = {each.passage_id: each for each in citations.show(viewer=view.viewer.user, passage_ids=ids)}
    differences = []
    for change in changes:
        old, new = (shown[pk] if pk else None for pk in (change.old_id, change.new_id))
        sides = [each for each in (old, new) if each]
        if not any(each.withheld for each in sides):
            text = by_words(old.text if old else "", new.text if new else "")
            differences.append(Difference(change.kind, sides[-1], text))
    return PolicyDrift(differences, len(changes) - len(differences), any(each.stops for each in changes))


def by_words(old: str, new: str) -> SafeString:
    """The new text, escaped, with the words that went in <del> and those that came in <ins>."""
    before, after = re.findall(r"\S+\s*", old), re.findall(r"\S+\s*", new)
    matcher = SequenceMatcher(None, old.split(), new.split(), autojunk=False)
    pieces = []
    for verb, start, end, new_start, new_end in matcher.get_opcodes():
        went, came = "".join(before[start:end]), "".join(after[new_start:new_end])
        if verb == "equal":
            pieces.append(escape(came))
        else:
            pieces += [
                format_html("<{0}>{1}</{0}> ", tag, text.strip())
                for tag, text in (("del", went), ("ins", came))
                if text
            ]
    return SafeString("".join(pieces))
