"""Limiting a document to some of its collection's readers."""

from collections.abc import Collection as Some
from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

from agentdesk.core import access, audit
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.core.values import clean_text
from retrieval.models import Collection, Document, DocumentVersion
from retrieval.rights import READ_DOCUMENT

_PERSON = "user:"


@dataclass(frozen=True)
class Readers:
    groups: frozenset[Group] = frozenset()
    users: frozenset[User] = frozenset()

    @classmethod
    def of(cls, document: Document) -> "Readers":
        groups, users = access.granted_groups(READ_DOCUMENT, document), access.granted_users(READ_DOCUMENT, document)
        return cls(frozenset(groups), frozenset(users))

    @classmethod
    def named(cls, lists: Iterable[str]) -> "Readers":
        """From groups by name and people as `user:NAME`, with commas between them."""
        names = {name.strip() for text in map(clean_text, lists) for name in _split(text)} - {""}
        people = {name.removeprefix(_PERSON).strip() for name in names if name.startswith(_PERSON)}
        teams = {name for name in names if not name.startswith(_PERSON)}
        groups, users = Group.objects.filter(name__in=teams), User.objects.filter(username__in=people)
        unknown = [
            *(f"There is no group called “{name}”." for name in sorted(teams - {each.name for each in groups})),
            *(f"Nobody is called “{name}”." for name in sorted(people - {each.username for each in users})),
        ]
        if unknown or not names:
            problem = " ".join([*unknown, f"Name the groups that may read it, and people as {_PERSON}NAME."])
            raise InvalidInput(problem, fields={"read_by": problem})
        return cls(frozenset(groups), frozenset(users))

    def __and__(self, other: "Readers") -> "Readers":
        return Readers(self.groups & other.groups, self.users & other.users)


def restrict(
    document: Document, readers: Readers | None, *, actor: User | None, precaution: str = "", on_hold: bool = False
) -> None:
    """None opens it to the whole collection. The caller opens the transaction."""
    state = {"restricted": readers is not None, "precaution": precaution, "on_hold": on_hold, "moved": False}
    Document.objects.filter(pk=document.pk).update(**state)
    vars(document).update(state)
    named = readers or Readers()
    access.set_grants(READ_DOCUMENT, document, groups=named.groups, users=named.users)
    payload = {
        "restricted": document.restricted,
        "groups": sorted(map(str, named.groups)),
        "users": sorted(map(str, named.users)),
        **({"precaution": precaution} if precaution else {}),
    }
    audit.record("document.readers_set", actor=actor, payload=payload, refs=[audit.ref(document)])


@transaction.atomic
def restrict_ahead(*, collection: Collection, names: Iterable[str], readers: Readers, actor: User | None) -> None:
    """Restrict documents before their files are read, so that neither their text nor their names are ever open."""
    lock_collection(collection)
    for name in names:
        document = collection.documents.get_or_create(name=name, defaults={"checked_at": timezone.now()})[0]
        if document.source_id is None or document.deleted_at:  # A source's document takes no file from elsewhere.
            restrict(document, readers, actor=actor)


@transaction.atomic
def settle_precautions(*, collection: Collection, ids: Iterable[int], opens: bool, actor: User) -> int:
    """Open, or keep as they are, those that nobody has decided on meanwhile."""
    lock_collection(collection)
    documents = list(collection.documents.awaiting_readers().filter(pk__in=list(ids)))
    for document in documents:
        restrict(document, None if opens else Readers.of(document), actor=actor)
    return len(documents)


def lock_collection(collection: Collection) -> Collection:
    """This row lock orders the writers of one collection's documents."""
    return Collection.objects.select_for_update(no_key=True).get(pk=collection.pk)


def _split(text: str) -> list[str]:
    return [text] if Group.objects.filter(name=text.strip()).exists() else text.split(",")


def record_moves(collection_id: int, content_hashes: Some[str]) -> None:
    """Link each deleted document to its file's new name, so that what cited it follows that document's readers.

    Call it under the collection's lock, once documents with this content were stored or deleted.
    """
    documents = Document.objects.filter(collection=collection_id)
    newest = DocumentVersion.objects.filter(document=OuterRef("pk")).order_by("-number").values("content_hash")[:1]
    hashed = documents.annotate(content_hash=Subquery(newest))
    deleted = hashed.filter(deleted_at__isnull=False, moved_to=None, content_hash__in=content_hashes)
    if not (gone := dict(deleted.values_list("pk", "content_hash"))):
        return
    present = documents.filter(current__content_hash__in=gone.values()).select_related("current")
    twins: dict[str, list[Document]] = {}
    for twin in present.order_by("restricted", "-current"):
        if twin.current:
            twins.setdefault(twin.current.content_hash, []).append(twin)
    for old in documents.filter(pk__in=gone):
        if new := next((twin for twin in twins.get(gone[old.pk], ()) if _opens_nothing(old, twin)), None):
            documents.filter(Q(pk=old.pk) | Q(moved_to=old)).update(moved_to=new)


def _opens_nothing(old: Document, new: Document) -> bool:
    """A twin with more readers must not give them the old document's earlier versions."""
    if not (old.restricted and new.restricted):
        return not old.restricted
    readers = Readers.of(new)
    return readers & Readers.of(old) == readers
