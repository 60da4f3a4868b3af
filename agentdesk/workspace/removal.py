"""Deleting an entry, unless something else needs it. Every page that deletes one comes through here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import ProtectedError, Q, QuerySet
from django.template.defaultfilters import pluralize

from agentdesk.chat.embedded.stand_ins import real_people
from agentdesk.chat.models import Embed, Handover, Playbook, Step
from agentdesk.chat.models.runs import FILLED, OPEN_STEPS
from agentdesk.core import access
from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.models import ApiToken, User
from agentdesk.notifications.models import Endpoint
from agentdesk.workspace import grants, mentions
from agentdesk.workspace.consistency import lock_workspace, problems_around
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.section import AnySection, Author
from agentdesk.workspace.sections import all_sections
from approvals.models import Action, Agent, Limit, Rule, Status
from approvals.models.actions import OPEN, UNSENT
from connectors.models import Connector, Tool
from retrieval.models import Collection, Document, Source
from retrieval.rights import READ_DOCUMENT


@dataclass(frozen=True)
class Removal:
    needed_by: list[str]
    obstacle: str
    """Why the entry itself cannot go, whatever else is changed first."""
    losses: list[str]


@transaction.atomic
def preview(*, section: AnySection, name: str) -> Removal:
    """It is deleted and then rolled back, so the answer is the one that deleting would give."""
    removal = _attempt(section, name, None)
    transaction.set_rollback(True)
    return removal


@transaction.atomic
def remove(*, section: AnySection, name: str, actor: User | None) -> Removal:
    removal = _attempt(section, name, actor)
    if removal.obstacle:
        raise Conflict(removal.obstacle)
    if removal.needed_by:
        others = "; the ".join(removal.needed_by)
        raise Conflict(f"The {section.noun} {name} is needed by the {others}. Change that first.")
    return removal


def _attempt(section: AnySection, name: str, actor: User | None) -> Removal:
    lock_workspace()
    if (row := section.find(name)) is None:
        raise NotFound(f"There is no {section.noun} named {name}.")
    author, old_problems = Author(actor, from_web=True), problems_around([name])
    needed_by, losses = list(needing(section, row, mentions.all_texts())), losses_with(section, row)
    section.record("deleted", row, author, before=entry_of(section, row), after=None, losses=losses)
    try:
        section.delete(row, author)
    except Conflict as refusal:
        return Removal(needed_by, str(refusal), losses)
    except ProtectedError as error:
        referring = sorted(f"{each._meta.verbose_name} {each}" for each in error.protected_objects)
    else:
        referring = [problem.entry for problem in problems_around([name]) if problem not in old_problems]
    return Removal(list(dict.fromkeys([*referring, *needed_by])), "", losses)


_RIGHTS = {"used_by": "use", "reviewed_by": "review", "audited_by": "audit", "read_by": "read"}


def needing(section: AnySection, row: Any, texts: mentions.Texts) -> Iterator[str]:
    """What would stop protecting something, or be stranded, without it. Each follows the word "the"."""
    name = section.name_of(row)
    yield from (f"{each}, whose expression names it" for each in mentions.entries_naming(section.key, name, texts))
    if section.key == "groups":
        yield from _needing_group(row)
    elif section.key == "record_types":
        for model in (Rule, Limit):
            selecting = model.objects.filter(definition__record_type=name).values_list("name", flat=True)
            yield from (f"{model._meta.model_name} {each}" for each in selecting)
    elif section.key in ("agents", "tools"):
        for source in Source.objects.filter(kind="records", **{f"options__{section.noun}": name}):
            yield f"source {source.name} of the collection {source.collection.name}"
        sent = Action.objects.filter(**{section.noun: row}, status__in=(Status.EXECUTING, Status.UNKNOWN))
        yield from _counted(sent, "action", "whose outcome is not known yet")


def losses_with(section: AnySection, row: Any) -> list[str]:
    """Sentences on what goes with it. None of this lets anyone do or see more."""
    return list(_LOSSES[section.key](row)) if section.key in _LOSSES else []


def _needing_group(group: Group) -> Iterator[str]:
    for audience in group.audiences.order_by("pk"):
        yield f"embed {audience.through.name}, whose {'visitors' if audience.is_anonymous else 'customers'} are in it"
    for document in _restricted_to(group):
        if grants.holders(READ_DOCUMENT, document) == [group.name]:
            yield f"document {document.name} in {document.collection.name}, which is restricted to it alone"
    waiting = Action.objects.filter(status__in=OPEN, reviewer_groups__contains=[group.name])
    yield from _counted(waiting, "open action", "that it reviews")
    yield from _counted(Handover.objects.filter(closed_at=None, groups=[group.name]), "hand-over", "in its queue")


def _lost_with_group(group: Group) -> Iterator[str]:
    yield from _listed("These people leave it", group.user_set.order_by("username"))
    for section in all_sections().values():
        for key, right in section.grants.items():
            held = access.granted_to_group(group, right, section.rows())
            yield from _listed(f"Its members no longer {_RIGHTS[key]} these {section.key} through it", held)
            alone = [row for row in held if grants.holders(right, row) == [group.name]]
            yield from _listed(f"Nobody is left to {_RIGHTS[key]} these {section.key}", alone)
    yield from _listed("Its members no longer read these restricted documents through it", _restricted_to(group))
    yield from _listed("These shared notification endpoints are deleted", Endpoint.objects.filter(group=group))
    if any(ours == group.name for _, ours in settings.OIDC_GROUPS):
        yield "Single sign-on makes it again, with no rights, while AGENTDESK_OIDC_GROUPS names it."


def _lost_with_agent(agent: Agent) -> Iterator[str]:
    yield from _listed("It is withdrawn from", grants.holders("use_agent", agent))
    tokens = ApiToken.objects.filter(agent_id=agent.pk, revoked_at=None, user__audience=None).select_related("user")
    yield from _listed("These tokens stop working", [f"{token} of {token.user.username}" for token in tokens])
    yield from _counted(agent.conversations.all(), "conversation", "can be read but not continued.")
    yield from _unsent(Q(agent=agent))


def _lost_with_embed(embed: Embed) -> Iterator[str]:
    yield "Its secrets are deleted, and the chat disappears from every site that has its script."
    audiences = [embed.customers, embed.visitors]
    for audience, noun in zip(audiences, ("customer", "visitor"), strict=True):
        theirs = real_people().filter(audience=audience)
        yield from _counted(theirs, noun, "will be shut out for good, even from a new embed of the same name.")
    yield from _unsent(Q(requester__audience__in=audiences))


def _lost_with_tool(tool: Tool) -> Iterator[str]:
    yield from _listed("These agents lose it", tool.agents.all())
    yield from _unsent(Q(tool=tool))


def _lost_with_playbook(playbook: Playbook) -> Iterator[str]:
    started = Step.objects.alias(json=FILLED).filter(Q(json__contains={"playbook": playbook.name}), kind="playbook")
    yield from _counted(started.filter(status__in=OPEN_STEPS), "unfinished run", "will keep a copy of its steps.")
    yield from _counted(playbook.schedules.all(), "schedule", "will be deleted.")


def _lost_with_collection(collection: Collection) -> Iterator[str]:
    yield from _listed("These agents no longer search it", collection.agents.all())
    yield from _listed("These sources are deleted", collection.sources.all())
    yield from _counted(collection.golden_questions.all(), "golden question", "will be deleted.")


def _lost_with_connector(connector: Connector) -> Iterator[str]:
    yield "Its credentials are deleted."
    yield from _counted(connector.connections.all(), "personal account", "will be disconnected.")
    yield from _counted(connector.drafts.all(), "email draft", "will be deleted.")


_LOSSES: dict[str, Callable[[Any], Iterator[str]]] = {
    "groups": _lost_with_group,
    "agents": _lost_with_agent,
    "embeds": _lost_with_embed,
    "tools": _lost_with_tool,
    "playbooks": _lost_with_playbook,
    "collections": _lost_with_collection,
    "connectors": _lost_with_connector,
}


def _restricted_to(group: Group) -> QuerySet[Document]:
    restricted = Document.objects.filter(restricted=True, deleted_at=None).select_related("collection")
    return access.granted_to_group(group, READ_DOCUMENT, restricted.order_by("name"))


def _unsent(its: Q) -> Iterator[str]:
    return _counted(Action.objects.filter(its, status__in=UNSENT), "waiting request", "will never be sent.")


def _counted(rows: QuerySet[Any], noun: str, rest: str) -> Iterator[str]:
    if count := rows.count():
        yield f"{count} {noun}{pluralize(count)} {rest}"


def _listed(start: str, things: Iterable[Any]) -> Iterator[str]:
    if names := [str(each) for each in things]:
        yield f"{start}: {', '.join(names)}."
