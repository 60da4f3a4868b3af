"""Searching a list. A match on what the viewer may not read would let them guess it, letter by letter.

So the index only proposes rows. One that it may have found by its state, or by an argument that can be withheld, is
kept only if the viewer's own row holds the words.
"""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import Exists, F, Func, OuterRef, Q, TextField, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast
from django.db.models.lookups import Contains

from agentdesk.core import access
from agentdesk.core.models import User
from approvals.console import rows
from approvals.display.outlook import ALL_MARKS, STOPPED, Outlook
from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.models.actions import WAITING
from approvals.text import listing
from connectors.models import Risk, Tool

MOST_WORDS = 8

_OPEN_WORDS = Func(F("words"), Value(listing.BEFORE_STATE), Value(1), function="SPLIT_PART", output_field=TextField())
_CARRIES = Q(Contains(Cast("origins", TextField()), Value('"carries"')))


class Search:
    def __init__(self, viewer: Viewer, text: str) -> None:
        self.viewer = viewer
        typed = [(listing.folded([word]), word) for word in text.split()[:MOST_WORDS]]
        self.people_by_word = {word: _people_called(as_typed) for word, as_typed in typed if word}
        self.marked_by_word = _marked_with(self.people_by_word)

    def proposed(self) -> Q:
        # Without a right to any of its reads, nobody has an action's state, so those need no closer look.
        held = access.held_ids(self.viewer.user.pk, "use_tool", Tool)
        reads = Tool.objects.filter(pk__in=held, risk=Risk.READ).values_list("name", flat=True)
        might_repeat = Q(*(Q(lookups__contains=[{"tool": name}]) for name in reads), _connector=Q.OR)
        return self._found_in(F("words")) & (self._needs_no_right() | might_repeat)

    def doubtful(self) -> Q:
        return _CARRIES | ~self._needs_no_right()

    def misleading(self, ids: Sequence[UUID]) -> set[UUID]:
        return {row.action.pk for row in rows.load(self.viewer, ids) if not self._matches(row)} if ids else set()

    def _needs_no_right(self) -> Q:
        return rows.read_as_reviewer(self.viewer) | self._found_in(_OPEN_WORDS)

    def _found_in(self, text: Combinable) -> Q:
        return Q(
            *(
                Q(Contains(text, word)) | Q(requester__in=people) | Q(pk__in=self.marked_by_word[word])
                for word, people in self.people_by_word.items()
            )
        )

    def _matches(self, row: rows.Row) -> bool:
        words = row.words
        return all(
            word in words or row.action.requester_id in people or row.action.pk in self.marked_by_word[word]
            for word, people in self.people_by_word.items()
        )


def _marked_with(words: Iterable[str]) -> dict[str, set[UUID]]:
    """For each word, the waiting actions that have it in a mark such as "Policy changed"."""
    found: dict[str, set[UUID]] = {word: set() for word in words}
    if found.keys() & set(listing.folded(ALL_MARKS).split()):
        for action in Action.objects.filter(status__in=WAITING).exclude(outlook={}).only("outlook"):
            outlook = Outlook.of(action)
            for word in found.keys() & set(
                listing.folded([*outlook.marks, STOPPED if outlook.will_stop else ""]).split()
            ):
                found[word].add(action.pk)
    return found


def _people_called(word: str) -> list[int]:
    """People are found first: with a join or a subquery in its place, no index could answer the whole condition."""
    named = Q(username__icontains=word) | Q(first_name__icontains=word) | Q(last_name__icontains=word)
    staff = User.objects.filter(named)
    # A customer's username is made up and much like all the others, so only the whole of it finds them.
    signed = Q(username=word) | Q(sub=word) | Q(first_name__icontains=word) | Q(claimed_email__iexact=word)
    has_asked = Exists(Action.objects.filter(requester=OuterRef("pk")))
    customers = User.everyone.filter(signed, has_asked).exclude(audience=None)
    return list(staff.values_list("pk", flat=True).union(customers.values_list("pk", flat=True), all=True))
