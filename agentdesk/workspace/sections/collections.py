from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import SkipJsonSchema

from agentdesk.core.encryption import decrypt
from agentdesk.core.specs import Names
from agentdesk.workspace import grants, open_evidence
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import refuse
from agentdesk.workspace.section import Author, Section
from retrieval.collections import delete_collection, describe_collection, save_collection
from retrieval.models import Collection
from retrieval.rights import READ_COLLECTION
from retrieval.specs import CollectionSpec


class CollectionEntry(CollectionSpec):
    read_by: Names = []
    """The groups that may read it, and people as `user:NAME`."""
    read_by_users: SkipJsonSchema[Names] = []


class Collections(Section[Collection, CollectionEntry]):
    key = "collections"
    noun = "collection"
    order = 30
    model = Collection
    spec = CollectionEntry
    grants = {"read_by": READ_COLLECTION}
    audits_itself = True

    def choices(self, **which: Any) -> dict[str, str]:
        public = set(Collection.objects.filter(public=True).values_list("name", flat=True))
        shown = super().choices(**which)
        return {name: f"{words} (public)" if name in public else words for name, words in shown.items()}

    def describe(self, row: Collection) -> Entry:
        return {key: value for key, value in describe_collection(row).items() if not key.startswith("read_by")}

    def parse(self, entry: Entry) -> CollectionEntry:
        # With readers in two lists, replacing one of them would leave people in who seemed to be out.
        if "read_by_users" in entry:
            raise refuse(f"Name people in `read_by`, as `{grants.PERSON}NAME`.", "read_by_users")
        return super().parse(entry)

    def save(self, spec: CollectionEntry, author: Author) -> Collection:
        readers = {
            "read_by": [name for name in spec.read_by if not grants.person(name)],
            "read_by_users": list(filter(None, map(grants.person, spec.read_by))),
        }
        # Every key is stated, so that one which the file cleared goes back to its default.
        whole = spec.model_copy(update={**dict(spec), **readers})
        return save_collection(spec=whole, actor=author.actor, from_web=author.from_web)

    def secrets(self, row: Collection) -> list[object]:
        return [decrypt(source.secrets) for source in row.sources.all() if source.secrets]

    def warnings(self, row: Collection) -> Iterable[str]:
        return open_evidence.of_collection(row)

    def delete(self, row: Collection, author: Author) -> None:
        delete_collection(collection=row, actor=author.actor)


section = Collections()
