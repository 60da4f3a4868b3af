"""Finding a collection by the name that someone typed."""

from django.db.models import QuerySet

from agentdesk.core.errors import NotFound
from agentdesk.core.values import clean_text
from retrieval.models import Collection


def collection_named(name: str, among: QuerySet[Collection] | None = None) -> Collection:
    choices = Collection.objects.all() if among is None else among
    if found := choices.filter(name=clean_text(name).strip()).first():
        return found
    known = ", ".join(choices.values_list("name", flat=True)[:20])
    hint = f"There are: {known}." if known else "An admin creates one in the workspace file or under Knowledge."
    raise NotFound(f"There is no collection called “{clean_text(name)}”. {hint}")
