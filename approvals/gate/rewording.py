"""Why the gate objects, in a reviewer's words: without state, identifiers or expressions."""

import re
from collections.abc import Iterable

from agentdesk.core.plain import OUR_FAULT, Explained
from approvals.gate import digests
from approvals.models import Action
from approvals.text.masking import scrub
from approvals.text.sentences import Sentence

BROKEN = "One of its rules or checks cannot be worked out. An admin has to look into it."
_REWORDED = {
    digests.CHANGED["call"]: "An admin changed how it is carried out.",
    digests.CHANGED["contract"]: "An admin changed how it is checked.",
    digests.CHANGED["destination"]: "It would now go to another system than it was proposed for.",
    digests.CHANGED["credential"]: "It would now be sent under another account than it was proposed for.",
    digests.CHANGED["watched"]: "The record has changed since this was proposed.",
    digests.CHANGED["lookups"]: "It would now act on other records than it was proposed for.",
    "The tool no longer exists.": "An admin has removed this kind of action.",
}


def in_a_reviewers_words(action: Action, reasons: Iterable[Sentence]) -> str:
    sentences = dict.fromkeys(reworded(action, reason.public) for reason in reasons)
    return str(scrub(" ".join(filter(None, sentences)), action.secrets()))


def reworded(action: Action, cause: Explained) -> str:
    if cause.plain == OUR_FAULT:
        return BROKEN
    if "`" in cause:
        return cause.plain
    words = _REWORDED.get(cause, cause)
    words = re.sub(rf"[Tt]he tool {re.escape(action.tool_name)}\b", lambda _: f"“{action.tool_title}”", words)
    return re.sub(rf"^{re.escape(action.requester.username)} (?=may not|has been|was )", "The requester ", words)


def why_it_stopped(action: Action) -> str:
    return in_a_reviewers_words(action, [Sentence(**each) for each in action.reasons])
