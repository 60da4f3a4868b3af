"""The base of every form that edits something stored. It saves only what its user changed.

The page carries a baseline: what each field showed. When the page comes back, each field is merged from three values,
the shown, the typed and the one now stored. The form then reads as if its user had opened it a moment ago and made the
same changes, so the code that validates and saves it needs to know nothing of this.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar

from django import forms
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.functional import cached_property

from agentdesk.core import controls, merging
from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.errors import Unavailable
from agentdesk.core.locks import lock
from agentdesk.core.merging import Clash
from agentdesk.core.values import digest

Row = TypeVar("Row", bound=Model)

BASELINE = "baseline"
WORKSPACE_LOCK = "workspace"
_TOO_OLD = "This page is too old to tell your changes from other people's. Choose which values to keep, and save again."


@contextmanager
def locked(request: HttpRequest, rows: QuerySet[Row], *, in_workspace: bool = False) -> Iterator[Row]:
    """The row that a page edits. While a POST merges and saves it, nobody else can change it.

    `in_workspace` also keeps out a workspace file, which reads a row well before it writes it.
    """
    if request.method != "POST":
        yield get_object_or_404(rows)
        return
    with transaction.atomic():
        lock([WORKSPACE_LOCK] if in_workspace else [])
        yield get_object_or_404(rows.select_for_update(no_key=True, of=["self"]))


def unsealed(baseline: str) -> Any:
    """What a page's baseline holds. None if it was damaged, or made under a key that is gone."""
    try:
        return decrypt(baseline)
    except (Unavailable, ValueError):
        return None


@dataclass(frozen=True)
class _Baseline:
    opened: str = field(default_factory=lambda: timezone.now().isoformat())
    states: dict[str, list[Any]] = field(default_factory=dict)
    """For each field, what it showed, and a digest of any secret behind it."""
    typed_secrets: dict[str, str] = field(default_factory=dict)
    """A page cannot show them again, and asking about a clash must not lose them."""


class _MergedField(forms.BoundField):
    @property
    def data(self) -> Any:
        assert isinstance(self.form, EditForm)
        return self.form.merged.get(self.name) if self.form.is_bound else None


class EditForm(forms.Form):
    """Give it the stored values as `initial`, read under `locked`. `{{ form }}` draws the baseline and any clash."""

    bound_field_class = _MergedField

    row: Model | None = None
    """What is edited, so that a clash can say who changed it."""
    unshown: Mapping[str, Any] = {}
    """The stored secret behind each field that never shows it."""
    text_lists: Mapping[str, str] = {}
    """Text fields that hold a list, and what is written between its items. Ticked lists need no mention."""
    empty_means_all: Collection[str] = ()
    """Lists that narrow something. Emptying one lifts a restriction, so it is never merged with another's change."""

    def relies_on(self, name: str) -> Collection[str]:
        """Fields that must be as its user saw them for a change to this one to hold, such as a secret's address."""
        return ()

    @property
    def merged(self) -> dict[str, Any]:
        return self._outcome[0]

    @property
    def clashes(self) -> list[Clash]:
        return self._outcome[1] if self.is_bound else []

    @property
    def baseline(self) -> str:
        """For the page that is drawn now. It is encrypted, so it can be neither read nor made up."""
        fresh = _Baseline(states=self._stored)
        if self.is_bound and (self.clashes or self._given.typed_secrets):
            unsettled = {clash.name: self._given.states.get(clash.name) or [None, ""] for clash in self.clashes}
            fresh = _Baseline(self._given.opened, self._stored | unsettled, self._typed_secrets())
        return encrypt(vars(fresh))

    def full_clean(self) -> None:
        super().full_clean()
        if self.clashes:
            is_known = all(self._given.states[clash.name][0] is not None for clash in self.clashes)
            self.add_error(None, merging.UNSETTLED if is_known else _TOO_OLD)
        if self.is_bound and (self.clashes or self._given.typed_secrets):
            for name in self._typed_secrets():
                self.fields[name].widget = forms.PasswordInput(
                    {**self.fields[name].widget.attrs, "placeholder": "What you typed is kept."}
                )

    def _typed_secrets(self) -> dict[str, str]:
        secret = (name for name, each in self.fields.items() if isinstance(each.widget, forms.PasswordInput))
        return {name: self.merged[name] for name in secret if self.merged[name]}

    @cached_property
    def _stored(self) -> dict[str, list[Any]]:
        return {
            name: [controls.as_sent(self[name]), digest(self.unshown[name]) if self.unshown.get(name) else ""]
            for name in self.fields
        }

    @cached_property
    def _given(self) -> _Baseline:
        if BASELINE not in self.data and self.row is None:
            return _Baseline(states=self._stored)  # Nothing stored was shown, so every value is stated outright.
        try:
            return _Baseline(**unsealed(self.data.get(BASELINE, "")))
        except TypeError:  # What was shown is not known, so every difference is asked about.
            return _Baseline(states={name: [None, ""] for name in self.fields})

    @cached_property
    def _outcome(self) -> tuple[dict[str, Any], list[Clash]]:
        typed = {
            name: each.widget.value_from_datadict(self.data, self.files, self.add_prefix(name))
            for name, each in self.fields.items()
        }
        typed |= {name: text for name, text in self._given.typed_secrets.items() if name in typed and not typed[name]}
        shown = {name: state[0] for name, state in self._given.states.items() if name in typed}
        changed = {name for name in shown if not self.fields[name].disabled and self._differ(name, shown[name], typed)}
        meant = changed.union(*(self.relies_on(name) for name in changed)) & shown.keys()
        merged, clashes = {name: state[0] for name, state in self._stored.items()}, []
        for name in self.fields:
            answer = self.data.get(merging.question(name))
            if answer == merging.version_of(self._stored[name]):
                merged[name] = typed[name]
            elif name in meant and answer != merging.KEEP_STORED:
                merged[name], is_settled = self._merge(name, typed)
                clashes += [] if is_settled else [self._clash(name, typed[name])]
        by = merging.authors(self.row, since=datetime.fromisoformat(self._given.opened)) if clashes else ""
        return merged, [replace(clash, authors=by) for clash in clashes]

    def _differ(self, name: str, value: Any, typed: Mapping[str, Any]) -> bool:
        return value is None or self._comparable(name, value) != self._comparable(name, typed[name])

    def _comparable(self, name: str, value: Any) -> Any:
        return controls.comparable(self.fields[name].widget, value)

    def _merge(self, name: str, typed: Mapping[str, Any]) -> tuple[Any, bool]:
        """The value for a field that its user means, and whether that is settled."""
        before, now, mine = self._given.states[name], self._stored[name], typed[name]
        is_stored_already = mine == self.unshown[name] if now[1] and mine else not self._differ(name, now[0], typed)
        if before == now or is_stored_already:
            return mine, True
        between = self.text_lists.get(name, "")
        if before[0] is None or not (between or controls.takes_several(self.fields[name].widget)):
            return mine, False
        shown, ours, theirs = (controls.items(value, between) for value in (before[0], mine, now[0]))
        items = merging.merge_lists(shown, ours, theirs)
        if name in self.empty_means_all and not (ours and theirs and items):
            return mine, False
        return between.join(items) if between else items, True

    def _clash(self, name: str, typed: Any) -> Clash:
        bound, (stored, secret) = self[name], self._stored[name]
        is_secret = isinstance(bound.field.widget, forms.PasswordInput)
        return Clash(
            name=name,
            label=str(bound.label),
            stored="A secret, which is not shown" if secret and not stored else controls.in_words(bound, stored),
            typed="The secret that you typed" if is_secret else controls.in_words(bound, typed),
            version=merging.version_of([stored, secret]),
        )
