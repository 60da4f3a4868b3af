"""Finding, creating, changing and describing collections."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentdesk.core import access, audit
from agentdesk.core.errors import Conflict, InvalidInput, NotFound
from agentdesk.core.models import User
from agentdesk.core.twins import Twins
from agentdesk.core.values import clean_text
from retrieval.index import postings
from retrieval.models import Collection
from retrieval.rights import READ_COLLECTION
from retrieval.sources.saving import delete_source, describe_source, save_source
from retrieval.specs import CollectionSpec

_PLAIN_FIELDS = {"title", "description", "public", "language", "max_age", "pass_mark"}


@transaction.atomic
def save_collection(*, spec: CollectionSpec, actor: User | None, from_web: bool = False) -> Collection:
    """Create or update the collection of that name. What the spec does not state stays as it is."""
    collection, created = Collection.objects.select_for_update(no_key=True).get_or_create(name=spec.name)
    if created:
        Twins("collection", Collection.objects.exclude(pk=collection.pk).values_list("name", flat=True)).add(spec.name)
    before = None if created else describe_collection(collection)
    language, stated = collection.language, spec.model_fields_set
    for field in stated & _PLAIN_FIELDS:
        setattr(collection, field, "" if (value := getattr(spec, field)) is None else value)
    collection.save()
    groups = _named(Group, "name", spec.read_by, "read_by")
    users = _named(User, "username", spec.read_by_users, "read_by_users")
    access.set_grants(
        READ_COLLECTION,
        collection,
        groups=groups if "read_by" in stated else list(access.granted_groups(READ_COLLECTION, collection)),
        users=users if "read_by_users" in stated else list(access.granted_users(READ_COLLECTION, collection)),
    )
    if "sources" in stated:
        for source in collection.sources.exclude(name__in=[each.name for each in spec.sources]):
            delete_source(source=source, actor=actor)
        for wanted in spec.sources:
            save_source(collection=collection, spec=wanted, actor=actor, from_web=from_web)
    if collection.language != language:
        postings.rebuild(collection)
    if (after := describe_collection(collection)) != before:
        collection.changed_at = timezone.now()
        collection.save(update_fields=["changed_at"])
        payload = {"name": collection.name, "before": before, "after": after}
        audit.record("collection.saved", actor=actor, payload=payload, refs=[audit.ref(collection)])
    return collection


def describe_collection(collection: Collection) -> dict[str, Any]:
    """The collection as a workspace file states it, without defaults and without secrets."""
    described = {
        "name": collection.name,
        "title": collection.title,
        "description": collection.description,
        "read_by": [group.name for group in access.granted_groups(READ_COLLECTION, collection)],
        "read_by_users": [user.username for user in access.granted_users(READ_COLLECTION, collection)],
        "public": collection.public,
        "language": collection.language,
        "max_age": collection.max_age or None,
        "pass_mark": collection.pass_mark,
        "sources": [describe_source(source) for source in collection.sources.all()],
    }
    return {key: value for key, value in described.items() if value != CollectionSpec.model_fields[key].default}


@transaction.atomic
def delete_collection(*, collection: Collection, actor: User | None) -> None:
    if collection.documents.filter(versions__isnull=False).exists():
        raise Conflict(
            f"{collection} has held documents, which may have been cited. "
            "Take away its readers instead, or delete its documents, and nobody will find anything in it."
        )
    payload = {"name": collection.name, "before": describe_collection(collection), "after": None}
    audit.record("collection.deleted", actor=actor, payload=payload, refs=[audit.ref(collection)])
    collection.documents.all().delete()
    collection.delete()


def _named(model: Any, field: str, names: Sequence[str], key: str) -> list[Any]:
    found = model.objects.in_bulk(names, field_name=field)
    if missing := [name for name in names if name not in found]:
        message = f"There is no {model._meta.model_name} called {missing[0]!r}."
        raise InvalidInput(message, fields={key: message})
    return list(found.values())


def collection_named(name: str, among: QuerySet[Collection] | None = None) -> Collection:
    choices = Collection.objects.all() if among is None else among
    if found := choices.filter(name=clean_text(name).strip()).first():
        return found
    known = ", ".join(choices.values_list("name", flat=True)[:20])
    hint = f"There are: {known}." if known else "An admin creates one in the workspace file or under Knowledge."
    raise NotFound(f"There is no collection called “{clean_text(name)}”. {hint}")
