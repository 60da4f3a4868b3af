"""The pages of the access review, and its export."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.contrib.auth.models import Group
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.text import slugify
from django.views.decorators.http import require_GET

from agentdesk.admin.access import lines
from agentdesk.admin.access.holdings import Holdings
from agentdesk.admin.access.lines import Line
from agentdesk.admin.access.terms import ALWAYS, TermsReader
from agentdesk.admin.views.listing import searched
from agentdesk.core import audit
from agentdesk.core.errors import NotFound
from agentdesk.core.models import Audience, User
from agentdesk.core.pages import admins_only, viewer
from agentdesk.core.paging import Page
from agentdesk.core.values import clean_text
from agentdesk.traces import export
from connectors.models import Tool

_KINDS: dict[str, tuple[type[Model], list[str]]] = {
    "users": (User, ["username", "first_name", "last_name", "email"]),
    "groups": (Group, ["name"]),
    "tools": (Tool, ["name", "title", "description"]),
}
_CHOICES_SHOWN = 10
COLUMNS = (
    *("person", "username", "email", "group", "can", "right", "what", "name", "agent"),
    *("why", "why_not", "usually", "conditions"),
)


@admins_only
@require_GET
def choose(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"audiences": _audiences()}
    for kind, (model, columns) in _KINDS.items():
        rows = searched(request, model._default_manager.order_by(columns[0]), columns)
        context[kind] = Page(request, rows, _CHOICES_SHOWN, parameter=kind)
    return render(request, "admin/access/choose.html", context)


@admins_only
@require_GET
def review(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    subject, holdings, found = _lines(kind, pk)
    words = clean_text(request.GET.get("q", "")).casefold().split()
    tabs = lines.by_tab(line for line in found if all(word in _searched_text(line, kind) for word in words))
    shown = next((tab for tab in tabs if (tab or "cannot") == request.GET.get("tab")), next(iter(tabs), None))
    page, terms = Page(request, tabs.get(shown, [])), TermsReader(holdings)
    staff = holdings.active - holdings.outsiders
    context = {
        "kind": kind,
        "subject": subject,
        "name": _name_of(subject),
        "tabs": [(tab, len(listed)) for tab, listed in tabs.items()],
        "shown": shown,
        "always": ALWAYS.get(shown),
        "page": page,
        "rows": [(line, terms.of(line), len(holdings.able(staff, line.ability))) for line in page],
        "members": len(staff),
        "audiences": _audiences().filter(groups=pk) if kind == "groups" else [],
    }
    return render(request, "admin/access/review.html", context)


@admins_only
@require_GET
def download(request: HttpRequest, kind: str = "", pk: int = 0) -> StreamingHttpResponse:
    subject, holdings, found = _lines(kind, pk) if kind else (None, (whole := Holdings()), lines.of_everyone(whole))
    refs = [audit.ref(subject)] if subject else []
    audit.record("access.exported", actor=viewer(request), payload={"name": str(subject or "everything")}, refs=refs)
    name = slugify(f"access {subject or ''} {timezone.localdate()}")
    chunks = _chunks(found, TermsReader(holdings), group=str(subject) if kind == "groups" else "")
    return export.download(chunks, export.FORMATS["csv"], filename=f"{name}.csv")


def _lines(kind: str, pk: int) -> tuple[Model, Holdings, Iterable[Line]]:
    if kind == "audiences":
        audience, holdings = get_object_or_404(_audiences(), pk=pk), Holdings(pk=None)
        return audience, holdings, lines.of_person(holdings.people[-pk], holdings.abilities)
    if kind not in _KINDS:
        raise NotFound("There is no such page.")
    subject = get_object_or_404(_KINDS[kind][0], pk=pk)
    if isinstance(subject, Tool):
        return subject, (holdings := Holdings()), lines.of_tool(holdings, subject)
    holdings = Holdings(groups=pk) if kind == "groups" else Holdings(pk=pk)
    person = lines.any_member(str(subject)) if kind == "groups" else holdings.people[pk]
    return subject, holdings, lines.of_person(person, holdings.abilities)


def _audiences() -> QuerySet[Audience]:
    return Audience.with_embeds().exclude(groups=None)


def _name_of(subject: Any) -> str:
    return str(getattr(subject, "display_name", None) or getattr(subject, "shown_name", subject))


def _searched_text(line: Line, kind: str) -> str:
    person, thing = line.person, line.ability.thing
    named = [person.display_name, person.username, person.email] if kind == "tools" else [thing.shown_name, thing.name]
    return " ".join(named).casefold()


def _chunks(found: Iterable[Line], reader: TermsReader, *, group: str) -> Iterator[str]:
    yield export.csv_head(COLUMNS)
    rest = iter(found)
    while batch := list(islice(rest, export.BATCH)):
        yield export.as_csv([_row(line, reader, group) for line in batch])


def _row(line: Line, reader: TermsReader, group: str) -> dict[str, str]:
    person, ability, terms = line.person, line.ability, reader.of(line)
    policy = (f"“{name}”: {words}" for name, words in terms.policy)
    conditions = [terms.stop, *terms.stages, *policy, ALWAYS[ability.right]] if line.can else []
    values = (
        *(person.display_name, person.username, person.email, group, "yes" if line.can else "no"),
        *(
            ability.right.label,
            ability.thing.shown_name,
            ability.thing.name,
            ability.agent.name if ability.agent else "",
        ),
        *(" ".join(line.why), " ".join(line.why_not), terms.usually, " ".join(filter(None, conditions))),
    )
    return dict(zip(COLUMNS, values, strict=True))
